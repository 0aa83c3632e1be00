#pragma once

#include "lib/event/batch.hpp"

namespace recalld {

/// Tells a wall clock that was set from time that passed, by holding it against the uptime.
///
/// Time never runs backwards, so a step back means that the clock is wrong or was: the stored times move with it, and
/// keep their ages. A leap ahead may be true, as after downtime, so it is followed, but `Clock::leap` lets the windows
/// and the join keep what they would need if it were taken back. The latest step is remembered, so that its opposite
/// undoes it.
class ClockWatch {
 public:
  /// Brings `clock` up to `reading`. Returns how stored times must move, if they must.
  std::optional<ClockShift> follow(Clock& clock, const Clock& reading, Notes& notes);
  /// Takes up what `follow` left in the notes. Throws FormatError.
  void restore(Clock& clock, const Notes& notes);

  template <class Archive> void serialize(Archive& archive) {
    archive(step_.by, step_.after, step_.earliest, stepped_at_);
  }

 private:
  std::optional<ClockShift> leap(Millis size, Instant from, Millis uptime);
  ClockShift step_back(Millis size, Millis uptime);
  void describe(Clock& clock) const;

  /// The latest step that has not been undone, and the times that it affects.
  ClockShift step_;
  Millis stepped_at_ = 0;
};

}  // namespace recalld
