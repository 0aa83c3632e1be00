#pragma once

// Performance without labels: scores are mapped to the frequencies they had in a reference, and those are counted.

#include "lib/stats/decisions.hpp"
#include "lib/stats/ranking.hpp"
#include "lib/stats/summary.hpp"

namespace recalld {

struct Estimates {
  std::optional<Interval> accuracy;
  std::optional<Interval> precision;
  std::optional<Interval> recall;
  std::optional<Interval> f1;
  std::optional<Interval> roc_auc;
};

/// The scores of the positive class, or with none, of each of `classes` against the rest.
const Histogram& scores_of(const Summary& summary, ClassId id, ClassId positive);

/// What the `predictions` would score if scores mean what they did for the examples of `reference`. The intervals
/// cover both the chance in the labels to come and the uncertainty of the reference.
Estimates estimate(const Summary& reference, const Summary& predictions, std::span<const ClassId> classes,
                   ClassId positive);

/// The population stability index over the reference's deciles; if not binary, the mean over classes.
Figure score_psi(const Summary& reference, const Summary& predictions, std::span<const ClassId> classes,
                 ClassId positive);

}  // namespace recalld
