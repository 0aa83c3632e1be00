#include "lib/engine/clock_watch.hpp"

#include "lib/base/bytes.hpp"

namespace recalld {
namespace {

constexpr std::size_t most_steps = std::tuple_size_v<decltype(Clock::leaps)>;
/// A smaller step back is waited out.
constexpr Millis least_step_back = second;
/// The uptime stands still between commands while an input is behind, which is no leap.
constexpr Millis least_leap = Clock::Leap::least_suspect;
/// A clock that has kept to a step for this long is taken to be right. Downtime would undo a step back as well, so
/// that is believed sooner.
constexpr Millis leap_believed_after = 7 * day;
constexpr Millis step_back_believed_after = day;

/// How far two steps may differ and still be each other's opposite.
Millis tolerance(Millis size) { return second + (size / 100); }

}  // namespace

void ClockWatch::remember(std::vector<Step>& steps, const Step& step) {
  if (steps.size() == most_steps) steps.erase(std::ranges::min_element(steps, {}, &Step::size));
  steps.push_back(step);
}

void ClockWatch::describe(Clock& clock) const {
  clock.leaps = {};
  std::ranges::transform(leaps_, clock.leaps.begin(), [](const Step& leap) {
    return Clock::Leap{leap.size, leap.middle(), leap.uptime, leap.downtime};
  });
}

void ClockWatch::apply(const ClockShift& shift, Clock& clock, const Move& move) {
  for (auto* steps : {&leaps_, &steps_back_}) {
    for (Step& step : *steps) {
      if (step.earliest > no_time + 1) shift.move(step.earliest);
      shift.move(step.after);
    }
  }
  clock.now += shift.by;
  describe(clock);
  move(shift);
}

void ClockWatch::leap(Millis size, Clock& clock, const Move& move) {
  for (std::size_t index = steps_back_.size(); index-- > 0;) {
    const Step back = steps_back_[index];
    if (size < back.size - tolerance(back.size)) continue;
    steps_back_.erase(steps_back_.begin() + static_cast<std::ptrdiff_t>(index));
    const Millis by = std::min(size, back.size);
    apply({by, back.after, back.earliest}, clock, move);
    size -= by;
  }
  if (size >= (clock.restarted ? 1 : least_leap))
    remember(leaps_, {size, clock.now + 1, no_time, clock.uptime, clock.restarted});
}

void ClockWatch::step_back(Millis size, Clock& clock, const Move& move) {
  while (size > 0) {
    // The smallest leap that explains all of it, or else the largest, if they explain it together.
    const auto explains_all = [size](const Step& leap) { return size <= leap.size + tolerance(leap.size); };
    const auto leap = std::ranges::min_element(leaps_, {}, [&](const Step& one) {
      return explains_all(one) ? std::pair{0, one.size} : std::pair{1, -one.size};
    });
    Millis leapt = 0;
    for (const Step& one : leaps_) leapt += one.size;
    if (leap == leaps_.end() || size > leapt + tolerance(leapt)) {
      apply({-size}, clock, move);
      remember(steps_back_, {.size = size, .uptime = clock.uptime});
      return;
    }
    const Millis part = explains_all(*leap) ? size : leap->size;
    const ClockShift shift{-part, leap->middle(), leap->earliest};
    leap->size -= part;
    // A small step after long downtime is a step of its own, which may be undone in turn.
    const std::optional<Step> own =
        leap->size >= part ? std::optional{Step{part, leap->earliest, leap->middle(), clock.uptime}} : std::nullopt;
    if (leap->size < least_leap) leaps_.erase(leap);
    apply(shift, clock, move);
    if (own) remember(steps_back_, *own);
    size -= part;
  }
}

void ClockWatch::follow(Clock& clock, const Clock& reading, const Move& move) {
  const Instant before = clock.now;
  const Instant expected = before + (reading.uptime - clock.uptime);
  clock = reading;
  const auto forget = [&](std::vector<Step>& steps, Millis age) {
    std::erase_if(steps, [&](const Step& step) { return reading.uptime - step.uptime > age; });
  };
  forget(leaps_, leap_believed_after);
  forget(steps_back_, step_back_believed_after);
  const bool back = reading.now < std::min(before, expected) - least_step_back;
  const bool ahead = reading.now >= expected + (reading.restarted ? 1 : least_leap);
  clock.now = expected;
  if (back) step_back(expected - reading.now, clock, move);
  if (ahead) leap(reading.now - expected, clock, move);
  clock.now = back ? reading.now : std::max(reading.now, before);
  describe(clock);
}

void ClockWatch::restore(Clock& clock) const {
  const auto is_step = [](const Step& step) {
    return step.size > 0 && is_plausible(step.size / 4) && is_plausible(step.earliest) && is_plausible(step.after) &&
           is_plausible(step.uptime);
  };
  for (const auto* steps : {&leaps_, &steps_back_})
    require(steps->size() <= most_steps && std::ranges::all_of(*steps, is_step), "the clock's steps are out of range");
  describe(clock);
}

}  // namespace recalld
