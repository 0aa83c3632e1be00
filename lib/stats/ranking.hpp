#pragma once

// Every formula over scores in order.

#include <span>

#include "lib/stats/histogram.hpp"
#include "lib/stats/interval.hpp"

namespace recalld {

/// A range of scores; one score if `low == high`.
struct Slice {
  double low = 0;
  double high = 0;
  double positives = 0;
  double negatives = 0;

  [[nodiscard]] double weight() const { return positives + negatives; }
  [[nodiscard]] double middle() const { return (low / 2) + (high / 2); }
};

/// What flagging the scores from `threshold` up would catch.
struct OperatingPoint {
  double threshold = 0;
  double true_positives = 0;
  double false_positives = 0;

  [[nodiscard]] double precision() const { return true_positives / (true_positives + false_positives); }
};

/// A histogram as slices that do not overlap, the highest first. A wide bin is spread evenly over its range.
struct Ranking {
  Ranking() = default;
  explicit Ranking(const Histogram& histogram);

  std::vector<Slice> slices;
  double positives = 0;
  double negatives = 0;
  /// The weight of the positive-negative pairs that are in the right order, with half of those that tie.
  double ordered_pairs = 0;
  /// The most weight of positive-negative pairs that the bins can have put in the wrong order.
  double doubtful_pairs = 0;

  /// Works out the totals from the slices.
  void sum_up();

  [[nodiscard]] bool has_both() const { return positives > 0 && negatives > 0; }
  [[nodiscard]] Figure auc() const { return ratio(ordered_pairs, positives * negatives); }
  /// The exact AUC is never further from `auc()` than this.
  [[nodiscard]] Figure auc_max_error() const { return ratio(doubtful_pairs, positives * negatives); }
  /// DeLong's, from the effective sizes of the two classes.
  [[nodiscard]] std::optional<Interval> auc_interval(double positive_size, double negative_size) const;
  [[nodiscard]] Figure average_precision() const;
  /// The negative class's, which ranks the same scores from the other end.
  [[nodiscard]] Figure negative_average_precision() const;
  [[nodiscard]] Figure ks() const;
  /// The ROC curve's height at some ascending rates; needs both classes.
  [[nodiscard]] std::vector<double> recalls_at(std::span<const double> false_positive_rates) const;
  /// The highest threshold that reaches each of some ascending recalls; needs positives.
  [[nodiscard]] std::vector<OperatingPoint> points_for(std::span<const double> recalls) const;
  /// The weight of the scores below each of some ascending edges.
  [[nodiscard]] std::vector<Slice> between(const std::vector<double>& edges) const;

  /// Calls `visit(slice, positives above it, negatives above it)`, from the top down.
  template <class Visit> void descend(const Visit& visit) const {
    double true_positives = 0;
    double false_positives = 0;
    for (const Slice& slice : slices) {
      visit(slice, true_positives, false_positives);
      true_positives += slice.positives;
      false_positives += slice.negatives;
    }
  }
  /// Calls `visit(slice, share of the negatives that it beats, share of the positives that beat it)`; needs both.
  template <class Visit> void descend_placed(const Visit& visit) const {
    const double per_positive = 1 / positives;
    const double per_negative = 1 / negatives;
    descend([&](const Slice& slice, double positives_above, double negatives_above) {
      visit(slice, 1 - ((negatives_above + (slice.negatives / 2)) * per_negative),
            (positives_above + (slice.positives / 2)) * per_positive);
    });
  }
};

}  // namespace recalld
