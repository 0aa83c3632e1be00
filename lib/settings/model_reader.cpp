#include <fmt/core.h>

#include <array>

#include "lib/base/text.hpp"
#include "lib/settings/entry.hpp"

namespace recalld {
namespace {

constexpr std::int64_t longest_count_window = 1'000'000;
constexpr std::size_t most_windows = 16;

WindowSpec read_window(const Entry& entry) {
  const std::string name = entry.name();
  if (name == "all") return {name, WindowSpec::Kind::all, 0};
  if (const auto count = parse_number<std::int64_t>(name)) {
    if (*count >= 1 && *count <= longest_count_window) return {name, WindowSpec::Kind::count, *count};
  } else if (const auto length = parse_duration(name); length && *length >= 60) {
    return {name, WindowSpec::Kind::time, *length};
  }
  entry.expected("a duration such as 5m, 1h or 7d, a number of examples from 1 to 1000000, or all");
}

std::vector<WindowSpec> read_windows(const Entry& entry) {
  const auto count = entry.names().size();
  if (count == 0 || count > most_windows) entry.expected("1 to 16 windows, such as [5m, 1h, 1000]");
  std::vector<WindowSpec> windows;
  for (const auto& item : entry.items()) windows.push_back(read_window(item));
  return windows;
}

std::string read_class(const Entry& entry) { return entry.is_null() ? "" : std::string{class_name(entry.name())}; }

std::vector<std::string> read_classes(const Entry& entry) {
  std::vector<std::string> classes;
  for (const auto& item : entry.items()) {
    std::string name{class_name(item.name())};
    if (std::ranges::count(classes, name) > 0) item.fail("the class " + shown(name) + " is listed twice");
    classes.push_back(std::move(name));
  }
  if (classes.size() == 1 || classes.size() > most_classes) entry.expected("a list of 2 to 2000 classes");
  return classes;
}

std::map<std::string, double> read_baselines(const Entry& entry) {
  if (entry.is_null()) return {};
  if (!entry.is_map()) return {{"", entry.number(0, 1)}};
  std::map<std::string, double> baselines;
  for (const auto& [name, value] : entry.members()) baselines[std::string{class_name(name)}] = value.number(0, 1);
  return baselines;
}

std::map<std::string, std::string> read_aliases(const Entry& entry) {
  std::map<std::string, std::string> aliases;
  for (const auto& [name, value] : entry.members())
    aliases[std::string{class_name(name)}] = std::string{class_name(value.name())};
  return aliases;
}

Costs read_costs(const Entry& entry) {
  Costs costs;
  for (const auto& [actual, row] : entry.members()) {
    for (const auto& [predicted, cost] : row.members()) {
      costs[std::string{class_name(actual)}][std::string{class_name(predicted)}] = cost.number(-1e15, 1e15);
    }
  }
  return costs;
}

}  // namespace

void read_model(const Entry& entry, ModelSettings& settings) {
  std::optional<Entry> wait;
  bool settle_given = false;
  entry.read({
      {"classes", [&](const Entry& value) { settings.classes = read_classes(value); }},
      {"positive", [&](const Entry& value) { settings.positive = read_class(value); }},
      {"aliases", [&](const Entry& value) { settings.aliases = read_aliases(value); }},
      {"score_type",
       [&](const Entry& value) { settings.score_type = static_cast<ScoreType>(value.choice(score_type_names)); }},
      {"threshold", [&](const Entry& value) { settings.threshold = value.number(); }},
      {"windows", [&](const Entry& value) { settings.windows = read_windows(value); }},
      {"wait", [&](const Entry& value) { settings.wait = wait.emplace(value).duration(1); }},
      {"settle",
       [&](const Entry& value) {
         settings.settle = value.duration(0);
         settle_given = true;
       }},
      {"default_actual", [&](const Entry& value) { settings.default_actual = read_class(value); }},
      {"segments", [&](const Entry& value) { settings.segments = value.names(); }},
      {"reference", [&](const Entry& value) { settings.reference_path = value.is_null() ? "" : value.path(); }},
      {"recall_baseline", [&](const Entry& value) { settings.recall_baseline = read_baselines(value); }},
      {"recall_tolerance", [&](const Entry& value) { settings.recall_tolerance = value.number(0.001, 0.5); }},
      {"compare_to", [&](const Entry& value) { settings.compare_to = value.name(); }},
      {"costs", [&](const Entry& value) { settings.costs = read_costs(value); }},
      {"generation",
       [&](const Entry& value) { settings.generation = static_cast<std::int64_t>(value.integer(0, 1U << 31)); }},
  });
  if (wait && settle_given && settings.wait < settings.settle) wait->expected("a wait at least as long as settle");
}

void check_model(const Entry& entry, const ModelSettings& settings) {
  const auto fail = [&](const std::string& key, const std::string& problem) {
    for (const auto& [name, value] : entry.members()) {
      if (name == key) value.fail(problem);
    }
    entry.fail(key + ": " + problem);
  };
  const auto check_class = [&](const std::string& key, const std::string& name) {
    if (name.empty() || settings.classes.empty() || std::ranges::count(settings.classes, name) > 0) return;
    fail(key, "found " + shown(name) + "; expected one of the classes " + shown_list(settings.classes));
  };
  check_class("positive", settings.positive);
  for (const auto& [alias, name] : settings.aliases) check_class("aliases", name);
  check_class("default_actual", settings.default_actual);
  for (const auto& [name, baseline] : settings.recall_baseline) check_class("recall_baseline", name);
  for (const auto& [actual, row] : settings.costs) {
    check_class("costs", actual);
    for (const auto& [predicted, cost] : row) check_class("costs", predicted);
  }
  if (!settings.positive.empty() && settings.classes.size() > 2) {
    fail("positive", "only a model with two classes has a positive one; remove the key");
  }
  if (!settings.default_actual.empty() && !settings.settle) {
    fail("default_actual",
         "needs `settle`, the age at which a prediction with no label takes it, such as `settle: 3d`");
  }
  if (settings.threshold && settings.score_type != ScoreType::raw &&
      (*settings.threshold < 0 || *settings.threshold > 1)) {
    fail("threshold",
         fmt::format(
             "found {}; expected a probability from 0 to 1, also for logits; other scales need `score_type: raw`",
             *settings.threshold));
  }
}

}  // namespace recalld
