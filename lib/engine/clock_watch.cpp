#include "lib/engine/clock_watch.hpp"

#include "lib/base/archive.hpp"

namespace recalld {
namespace {

constexpr const char* note_name = "clock step";
/// A smaller step back is waited out.
constexpr Millis least_step_back = second;
/// The uptime stands still between commands while an input is behind, which is no leap.
constexpr Millis least_leap = 5 * second;
/// A clock that has stayed back this long is taken to be right.
constexpr Millis undone_within = day;

/// How far two steps may differ and still be each other's opposite.
Millis tolerance(Millis size) { return second + (size / 100); }

}  // namespace

std::optional<ClockShift> ClockWatch::leap(Millis size, Instant from, Millis uptime) {
  const Millis owed = -step_.by;
  if (owed <= 0 || uptime - stepped_at_ > undone_within || size < owed - tolerance(owed)) {
    // The leap leaves a gap, whose middle parts the times that the clock gave before it from those after.
    step_ = {size, from + (size / 2), from + 1};
    stepped_at_ = uptime;
    return std::nullopt;
  }
  ClockShift shift = std::exchange(step_, {});
  shift.by = std::min(size, owed);
  return shift;
}

ClockShift ClockWatch::step_back(Millis size, Millis uptime) {
  const bool undoes_leap = step_.by > 0 && size <= step_.by + tolerance(step_.by);
  ClockShift shift = undoes_leap ? step_ : ClockShift{};
  shift.by = -size;
  // A small step after long downtime is a step of its own, which may be undone in turn.
  step_ = undoes_leap && 2 * size > step_.by ? ClockShift{} : shift;
  stepped_at_ = uptime;
  return shift;
}

void ClockWatch::describe(Clock& clock) const {
  clock.leap = std::max<Millis>(step_.by, 0);
  clock.leapt_at = stepped_at_;
}

std::optional<ClockShift> ClockWatch::follow(Clock& clock, const Clock& reading, Notes& notes) {
  const Clock before = std::exchange(clock, reading);
  const Millis step = (reading.now - before.now) - (reading.uptime - before.uptime);
  const bool back = reading.now < before.now - least_step_back;
  std::optional<ClockShift> shift;
  if (back || step >= least_leap) {
    shift = back ? step_back(-step, reading.uptime) : leap(step, before.now, reading.uptime);
    notes[note_name] = to_bytes(*this);
  } else {
    clock.now = std::max(reading.now, before.now);
  }
  describe(clock);
  return shift;
}

void ClockWatch::restore(Clock& clock, const Notes& notes) {
  if (const auto note = notes.find(note_name); note != notes.end()) *this = from_bytes<ClockWatch>(note->second);
  require(is_plausible(step_.by / 4) && is_plausible(step_.earliest) && is_plausible(stepped_at_),
          "the clock's last step is out of range");
  describe(clock);
}

}  // namespace recalld
