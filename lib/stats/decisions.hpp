#pragma once

// Every formula over a confusion matrix.

#include "lib/stats/confusion.hpp"
#include "lib/stats/interval.hpp"

namespace recalld {

/// Kish's effective sample size.
inline double effective_size(const Confusion::Cell& cell) {
  const double weight = cell.weight.value();
  const double squares = cell.squares.value();
  const auto examples = static_cast<double>(cell.examples);
  return squares > 0 ? std::min(weight * weight / squares, examples) : examples;
}

/// Some weight out of more.
struct Share {
  double part = 0;
  double whole = 0;
  double size = 0;

  [[nodiscard]] Figure value() const { return ratio(part, whole); }
  [[nodiscard]] std::optional<Interval> interval(double z = z95) const {
    return whole > 0 && size > 0 ? std::optional{wilson(part / whole, size, z)} : std::nullopt;
  }
};

/// One class against the rest.
struct ClassDecisions {
  ClassId id = no_class;
  Share recall;
  Share precision;
  Share specificity;
  /// With the examples that came with no decision, which only ranking metrics count.
  double support = 0;
  double support_size = 0;
  double rest_size = 0;

  [[nodiscard]] Figure f1() const { return ratio(2 * recall.part, recall.whole + precision.whole); }
  [[nodiscard]] Figure false_positive_rate() const {
    return ratio(specificity.whole - specificity.part, specificity.whole);
  }
};

struct Decisions {
  /// Examples of other classes count only in `examples`.
  Decisions(const Confusion& confusion, std::span<const ClassId> classes);
  /// As the headline has them: in a binary task, all classes but the positive one are one.
  static Decisions of(const Confusion& confusion, std::span<const ClassId> classes, Task task);
  /// For every id up to the highest that it holds.
  explicit Decisions(const Confusion& confusion);

  std::int64_t examples = 0;
  Share accuracy;
  /// In the order given.
  std::vector<ClassDecisions> by_class;

  /// The positive class's figure, or the macro average.
  template <class Get> [[nodiscard]] Figure headline(Task task, const Get& get) const {
    Average average;
    for (const auto& one : by_class) {
      if (task.covers(one.id)) average.add(get(one));
    }
    return average.value();
  }
  [[nodiscard]] Figure recall(Task task) const {
    return headline(task, [](const auto& one) { return one.recall.value(); });
  }
  [[nodiscard]] Figure precision(Task task) const {
    return headline(task, [](const auto& one) { return one.precision.value(); });
  }
  [[nodiscard]] Figure f1(Task task) const {
    return headline(task, [](const auto& one) { return one.f1(); });
  }
  [[nodiscard]] const ClassDecisions& operator[](ClassId id) const {
    return *std::ranges::find(by_class, id, &ClassDecisions::id);
  }

  /// The positive class's recall, or in a multiclass task the share of right decisions.
  [[nodiscard]] Share caught(Task task) const;
  [[nodiscard]] Figure majority_accuracy() const;
  [[nodiscard]] Figure mcc() const;
  [[nodiscard]] Figure kappa() const;
};

}  // namespace recalld
