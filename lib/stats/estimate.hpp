#pragma once

// Performance without labels: scores are mapped to the frequencies they had in a reference, and those are counted.

#include "lib/stats/decisions.hpp"
#include "lib/stats/reference.hpp"

namespace recalld {

struct Estimates {
  /// The population stability index over the reference's deciles; if not binary, the mean over classes.
  Figure score_psi;
  // These need a reference with labels.
  std::optional<Interval> accuracy;
  std::optional<Interval> precision;
  std::optional<Interval> recall;
  std::optional<Interval> f1;
  std::optional<Interval> roc_auc;
};

/// What the `predictions` would score if scores mean what they did for the examples of `reference`. The intervals
/// cover both the chance in the labels to come and the uncertainty of the reference.
Estimates estimate(const Reference& reference, const Summary& predictions, std::span<const ClassId> classes, Task task);

}  // namespace recalld
