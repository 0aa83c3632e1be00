#include "lib/engine/classes.hpp"

#include "lib/base/bytes.hpp"
#include "lib/base/text.hpp"

namespace recalld {
namespace {

bool is_bit(const std::string& name) { return name == "0" || name == "1"; }

/// Empty if there are more than two classes.
std::string positive_among(const std::vector<std::string>& names, const std::string& wanted) {
  if (names.size() != 2) return "";
  if (!wanted.empty()) return wanted;
  return std::ranges::all_of(names, is_bit) ? "1" : names.back();
}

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
  return static_cast<ClassId>(names_.intern(name));
}

bool Classes::learn(ClassId id) {
  if (contains(id) || fixed_) return false;
  is_class_[id] = 1;
  order_.push_back(id);
  infer_positive();
  return true;
}

void Classes::infer_positive() {
  const auto others = std::ranges::count_if(order_, [&](ClassId id) {
    return wanted_positive_.empty() ? !is_bit(names_[id]) : names_[id] != wanted_positive_;
  });
  const bool binary = others <= (wanted_positive_.empty() ? 0 : 1);
  positive_ = binary ? intern(wanted_positive_.empty() ? "1" : wanted_positive_).value_or(no_class) : no_class;
}

std::vector<ClassId> Classes::listed() const {
  std::vector<ClassId> listed = order_;
  if (fixed_ || positive_ == no_class) return listed;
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

std::string Classes::conflict(const std::vector<std::string>& names, const std::string& positive) const {
  std::vector<std::string> sorted = names;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
    return shown(*twice) + " is there twice";
  const auto lacks = [&](const std::string& name) { return !std::ranges::binary_search(sorted, name); };
  for (const ClassId id : order_) {
    if (lacks(names_[id])) return "the model already has the class " + shown(names_[id]);
  }
  if (!positive.empty() && names.size() == 2 && lacks(positive)) return "`positive` is " + shown(positive);
  const auto fresh = std::ranges::count_if(names, [&](const std::string& name) { return !find(name); });
  return names_.size() + static_cast<std::size_t>(fresh) > most_classes ? "the model has seen too many class names"
                                                                        : "";
}

void Classes::fix(const std::vector<std::string>& names, const std::string& positive) {
  fixed_ = true;
  order_.clear();
  for (const auto& name : names) {
    order_.push_back(intern(name).value_or(0));
    is_class_[order_.back()] = 1;
  }
  positive_ = find(positive_among(names, positive)).value_or(no_class);
}

std::string Classes::objection(const ModelSettings& settings, bool scored) const {
  const bool named = !settings.classes.empty();
  if (!named && !fixed_) return scored && settings.positive != wanted_positive_ ? "`positive` has changed" : "";
  const auto names = named ? settings.classes : class_names();
  if (const auto problem = conflict(names, settings.positive); !problem.empty())
    return "the classes do not fit: " + problem;
  if (!settings.default_actual.empty() && std::ranges::count(names, settings.default_actual) == 0) {
    return "`default_actual` is not one of the classes " + shown_list(names);
  }
  const std::string positive = positive_among(names, settings.positive);
  const std::string before = positive_ == no_class ? "" : names_[positive_];
  if (!scored || positive == before || (!named && settings.positive.empty()) || (!fixed_ && before.empty())) return "";
  return "its scores are those of the positive class " + shown(before) + ", which would change";
}

void Classes::check() const {
  const auto is_class = [this](ClassId id) { return contains(id); };
  require(is_class_.size() == names_.size() && names_.size() >= 2 && names_.size() < no_class &&
              std::ranges::all_of(order_, is_class) && (positive_ == no_class || positive_ < names_.size()) &&
              (!fixed_ || order_.size() >= 2),
          "a model's classes disagree");
}

void Classes::configure(const ModelSettings& settings) {
  wanted_positive_ = settings.positive;
  if (!settings.classes.empty()) {
    fix(settings.classes, settings.positive);
  } else if (!fixed_) {
    // The first two ids have the fast cells of a confusion matrix.
    intern("0");
    intern("1");
    infer_positive();
  } else if (!settings.positive.empty()) {
    fix(class_names(), settings.positive);
  }
}

}  // namespace recalld
