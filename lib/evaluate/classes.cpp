#include "lib/evaluate/classes.hpp"

#include "lib/base/bytes.hpp"
#include "lib/base/text.hpp"

namespace recalld {
namespace {

bool is_bit(const std::string& name) { return name == "0" || name == "1"; }

}  // namespace

std::optional<ClassId> Classes::find(std::string_view name) const {
  const auto id = names_.find(name);
  return id ? std::optional{static_cast<ClassId>(*id)} : std::nullopt;
}

std::optional<ClassId> Classes::intern(std::string_view name, std::size_t limit) {
  if (const auto id = find(name)) return id;
  const auto unused_bits = static_cast<std::size_t>(!contains(0)) + static_cast<std::size_t>(!contains(1));
  if (names_.size() >= limit + unused_bits) return std::nullopt;
  is_class_.push_back(0);
  uses_.emplace_back();
  return static_cast<ClassId>(names_.intern(name));
}

void Classes::add_class(ClassId id) {
  is_class_[id] = 1;
  order_.push_back(id);
  if (fixed_) return;
  const auto [twin, is_new] = by_folded_name_.try_emplace(folded(names_[id]), id);
  if (!is_new && !lookalikes_) lookalikes_ = {twin->second, id};
}

void Classes::learn(ClassId id, const Use& use) {
  if (fixed_ || id == no_class) return;
  if (!contains(id)) add_class(id);
  for (Use* sum : {&uses_[id], &all_uses_})
    *sum = {sum->decisions + use.decisions, sum->labels + use.labels, std::max(sum->last_seen, use.last_seen)};
  if (id != positive_ && (main_negative_ == no_class || uses_[id].total() > uses_[main_negative_].total()))
    main_negative_ = id;
}

void Classes::take(const Changes& changes, const Clock& clock) {
  if (fixed_) return;
  for (const Change& change : changes.examples) {
    if (change.was_counted) learn(change.before.actual, {.labels = -1});
    if (change.is_counted) learn(change.example.actual, {.labels = 1, .last_seen = clock.uptime});
  }
}

Task Classes::task() const {
  if (positive_ == no_class) return {};
  if (fixed_) return Task::binary(positive_);
  const auto uses = [this](ClassId id) { return id == no_class ? 0 : uses_[id].total(); };
  const bool named = !wanted_positive_.empty();
  // A `positive` among the defaults may be meant for other models.
  if (named && uses(positive_) > 0) return Task::binary(positive_);
  const std::int64_t two = uses(positive_) + uses(named ? main_negative_ : 0);
  return 100 * two >= 99 * all_uses_.total() ? Task::binary(positive_) : Task{};
}

bool Classes::is_two_way() const {
  if (fixed_ || positive_ == no_class) return order_.size() == 2;
  const ClassId other = wanted_positive_.empty() ? 0 : main_negative_;
  const std::int64_t two = uses_[positive_].decisions + (other == no_class ? 0 : uses_[other].decisions);
  return 10 * two >= 9 * all_uses_.decisions;
}

std::vector<ClassId> Classes::listed() const {
  std::vector<ClassId> listed = order_;
  if (fixed_ || !task().is_binary()) return listed;
  std::erase(listed, positive_);
  if (const auto zero = find("0"); zero && listed.empty() && names_[positive_] == "1") listed.push_back(*zero);
  listed.push_back(positive_);
  return listed;
}

std::vector<std::string> Classes::class_names() const {
  std::vector<std::string> names;
  names.reserve(order_.size());
  for (const ClassId id : order_) names.push_back(names_[id]);
  return names;
}

std::string Classes::positive_among(const std::vector<std::string>& names, const std::string& wanted) const {
  if (names.size() > 2) {
    // The scores of a model that has been multiclass are not kept for one class.
    const bool was_multiclass = fixed_ && positive_ == no_class;
    return !was_multiclass && std::ranges::count(names, wanted) > 0 ? wanted : "";
  }
  if (!wanted.empty()) return wanted;
  return std::ranges::all_of(names, is_bit) ? "1" : names.back();
}

std::string Classes::conflict(const std::vector<std::string>& names, const std::string& positive) const {
  std::vector<std::string> sorted = names;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
    return shown(*twice) + " is there twice";
  const auto lacks = [&](const std::string& name) { return !std::ranges::binary_search(sorted, name); };
  // Learned classes that together make up under a tenth of the traffic are strays, and can be dropped.
  std::int64_t dropped = 0;
  for (const ClassId id : order_) {
    if (!lacks(names_[id])) continue;
    dropped += uses_[id].total();
    if (fixed_ || 10 * dropped >= all_uses_.total()) return "the model already has the class " + shown(names_[id]);
  }
  if (!positive.empty() && names.size() == 2 && lacks(positive)) return "`positive` is " + shown(positive);
  const auto fresh = std::ranges::count_if(names, [&](const std::string& name) { return !find(name); });
  return names_.size() + static_cast<std::size_t>(fresh) > most_classes ? "the model has seen too many class names"
                                                                        : "";
}

void Classes::fix(const std::vector<std::string>& names, const std::string& positive) {
  const std::string chosen = positive_among(names, positive);
  fixed_ = true;
  order_.clear();
  std::ranges::fill(is_class_, 0);
  for (const auto& name : names) add_class(intern(name).value_or(0));
  positive_ = find(chosen).value_or(no_class);
  choose_sides();
}

std::string Classes::conflict_with(const ModelSettings& settings, bool scored) const {
  const bool named = !settings.classes.empty();
  if (!named && !fixed_) return scored && settings.positive != wanted_positive_ ? "`positive` has changed" : "";
  const auto names = named ? settings.classes : class_names();
  if (const auto problem = conflict(names, settings.positive); !problem.empty())
    return "the classes do not fit: " + problem;
  if (!settings.default_actual.empty() && std::ranges::count(names, settings.default_actual) == 0) {
    return "`default_actual` is not one of the classes " + shown_list(names);
  }
  const std::string positive = positive_among(names, settings.positive);
  const std::string before = task().is_binary() ? names_[positive_] : "";
  if (!scored || positive == before || (!named && settings.positive.empty()) || (!fixed_ && before.empty())) return "";
  return "its scores are those of the positive class " + shown(before) + ", which would change";
}

void Classes::derive() {
  const auto is_named = [this](ClassId id) { return id < names_.size(); };
  const auto is_count = [](const Use& use) {
    return is_plausible(use.decisions) && is_plausible(use.labels) && is_plausible(use.last_seen);
  };
  require(names_.size() >= 2 && names_.size() < no_class && std::ranges::all_of(order_, is_named) &&
              (positive_ == no_class || is_named(positive_)) &&
              (!fixed_ || order_.size() > (positive_ == no_class ? 2U : 1U)) && std::ranges::all_of(uses_, is_count),
          "a model's classes disagree");
  is_class_.assign(names_.size(), 0);
  uses_.resize(names_.size());
  for (const ClassId id : std::exchange(order_, {})) {
    add_class(id);
    learn(id, std::exchange(uses_[id], {}));
  }
}

void Classes::configure(const ModelSettings& settings) {
  wanted_positive_ = settings.positive;
  if (!settings.classes.empty()) {
    fix(settings.classes, settings.positive);
  } else if (!fixed_) {
    // The first two ids have the fast cells of a confusion matrix.
    intern("0");
    intern("1");
    positive_ = intern(wanted_positive_.empty() ? "1" : wanted_positive_).value_or(no_class);
    main_negative_ = no_class;
    for (const ClassId id : order_) learn(id, {});
  } else if (!settings.positive.empty()) {
    fix(class_names(), settings.positive);
  }
  if (fixed_) choose_sides();
  if (!settings.default_actual.empty()) learn(intern(settings.default_actual).value_or(0), {});
}

}  // namespace recalld
