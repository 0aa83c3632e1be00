#pragma once

// The rules of the join: which outcome labels which prediction. docs/concepts.md states them for users.

#include <optional>
#include <span>

#include "lib/stats/example.hpp"

namespace recalld {

/// How far apart in time an outcome may be from a prediction that it labels.
struct Reach {
  Millis before = end_of_time - no_time;
  Millis after = end_of_time - no_time;
  /// Time that the daemon did not see. It does not count against an outcome that has no time of its own.
  std::span<const Clock::Leap> gaps;

  [[nodiscard]] bool spans(Instant prediction, Instant outcome, bool stated) const {
    if (prediction == no_time || outcome == no_time) return true;
    Millis delay = outcome - prediction;
    if (delay <= after) return -delay <= before;
    for (const Clock::Leap& gap : stated ? gaps.first(0) : gaps) {
      const Instant start = gap.middle - (gap.size / 2) - 1;
      delay -= std::max<Millis>(0, std::min(outcome, start + gap.size) - std::max(prediction, start));
    }
    return delay <= after;
  }
};

/// One event of an id.
struct RoundEvent {
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  Instant time = no_time;
  bool stated = false;
  bool is_outcome = false;
  VersionId version = 0;
  /// An outcome's class and weight, or the label on a prediction's own line.
  ClassId actual = no_class;
  double weight = 1;
  /// By this prediction's time, some version had been scored both before and after an outcome. It may be set
  /// beforehand, for what was forgotten.
  bool rescored = false;

  // What the rules find.
  /// For a prediction, the place of the outcome that labels it. For an outcome, the first of those up to it that all
  /// say the same.
  std::uint32_t label = none;
  /// A prediction's number among its version's that share an outcome, from the one nearest to that.
  std::uint16_t repeat = 1;
  /// Predictions with the same number are about the same case.
  std::uint32_t round = 0;
  /// The outcomes that follow a prediction's round disagree.
  bool has_choice = false;
  /// An outcome that no prediction has a use for.
  bool unmatched = false;

  [[nodiscard]] bool says_the_same_as(const RoundEvent& other) const {
    return actual == other.actual && weight == other.weight;
  }
};

/// Fills in what the rules find for the events of one id, which are in order of time.
void apply_rounds(std::span<RoundEvent> events, Reach reach);

}  // namespace recalld
