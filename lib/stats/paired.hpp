#pragma once

#include "lib/stats/interval.hpp"
#include "lib/stats/summary.hpp"

namespace recalld {

/// A version less its rival, on the ids that both scored. Pairing takes the luck of the sample out of a difference.
struct Comparison {
  Comparison(const Summary& pairs, std::span<const ClassId> classes, Task task);

  std::int64_t examples = 0;
  Figure disagreement;
  std::optional<Interval> recall;
  std::optional<Interval> precision;
  std::optional<Interval> log_loss;
};

}  // namespace recalld
