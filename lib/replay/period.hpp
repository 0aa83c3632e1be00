#pragma once

#include "lib/evaluate/view.hpp"

namespace recalld {

/// Consecutive predictions of one version in a file.
struct Period {
  /// For a duration, its bounds; for a count, the times of the first and last prediction, if they have any.
  Instant start = no_time;
  Instant end = no_time;
  /// The numbers of the first and last prediction, from 1.
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  Summary examples;
  Summary predictions;
  /// The drop test was raised at some time in it.
  bool dropped = false;
};

struct PeriodRule {
  enum class Unit : std::uint8_t { predictions, millis, months };

  Unit unit = Unit::predictions;
  std::int64_t size = 0;

  /// "5000", "1d", "1mo".
  static std::optional<PeriodRule> parse(std::string_view text);

  /// An empty period for the `number`th prediction, made at `time`.
  [[nodiscard]] Period start(std::uint64_t number, Instant time) const;
  [[nodiscard]] bool holds(const Period& period, Instant time) const;
};

}  // namespace recalld
