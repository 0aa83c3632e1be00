#pragma once

#include <functional>
#include <vector>

#include "lib/base/time.hpp"

namespace recalld {

/// Tells a wall clock that was set from time that passed, by holding it against the uptime.
///
/// Time never runs backwards, so a step back means that the clock is wrong or was: the stored times move with it, and
/// keep their ages. A leap ahead may be true, as after downtime, so it is followed, but `Clock::leaps` lets the windows
/// and the join keep what they would need if it were taken back. A few steps of each kind are remembered, so that their
/// opposites undo them, whatever restarts come between.
class ClockWatch {
 public:
  /// Moves the stored times. The clock stands at the end of that part of the step.
  using Move = std::function<void(const ClockShift&)>;

  /// Brings `clock` up to `reading`.
  void follow(Clock& clock, const Clock& reading, const Move& move);
  /// Tells a clock that was loaded with it of the leaps. Throws FormatError.
  void restore(Clock& clock) const;

  template <class Fields> void persist(Fields& fields) {
    fields(1, leaps_);
    fields(2, steps_back_);
  }

 private:
  struct Step {
    Millis size = 0;
    /// It affects the times from here on.
    Instant earliest = no_time + 1;
    /// For a step back: of those, only the ones after this.
    Instant after = no_time;
    Millis uptime = 0;
    bool downtime = false;

    [[nodiscard]] Instant middle() const { return earliest + (size / 2); }
    template <class Fields> void persist(Fields& fields) {
      fields(1, size);
      fields(2, earliest);
      fields(3, after);
      fields(4, uptime);
      fields(5, downtime);
    }
  };

  void leap(Millis size, Clock& clock, const Move& move);
  void step_back(Millis size, Clock& clock, const Move& move);
  void apply(const ClockShift& shift, Clock& clock, const Move& move);
  static void remember(std::vector<Step>& steps, const Step& step);
  void describe(Clock& clock) const;

  /// Oldest first.
  std::vector<Step> leaps_;
  std::vector<Step> steps_back_;
};

}  // namespace recalld
