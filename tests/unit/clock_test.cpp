#include <doctest/doctest.h>

#include "tests/unit/rig.hpp"

namespace recalld {
namespace {

TEST_SUITE_BEGIN("clock");

constexpr Millis year = 365 * day;

void set_clock(Rig& rig, Millis by) {
  rig.clock.now += by;
  rig.pass(0);
}

TEST_CASE("after any error of the clock, windows hold what a right clock gives, with corrections and restarts") {
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    CAPTURE(seed);
    Dice dice{seed};
    const std::string yaml = "defaults: {windows: [5m, 1h, 24h]}";
    Rig right{yaml};
    Rig wrong{yaml};
    Millis error = std::array{year, -year, hour, -hour, 90 * second, -90 * second}[seed % 6] + dice.below(9000);
    int id = 0;
    const auto play = [&](int rounds, bool busy) {
      for (int round = 0; round < rounds; ++round) {
        std::string lines;
        for (int count = 0; busy && count < 5; ++count, ++id) {
          lines += prediction(id, dice.uniform()) + outcome(id, dice.bit(0.5));
          lines += outcome(dice.below(id + 1), dice.bit(0.5));
        }
        const Millis pause = 1 + dice.below(6000);
        for (Rig* rig : {&right, &wrong}) {
          rig->send(lines);
          rig->pass(pause);
        }
        if (dice.chance(0.05)) wrong.restart();
      }
    };
    play(20, true);
    set_clock(wrong, error);
    play(dice.below(8), dice.chance(0.7));
    if (dice.chance(0.5)) {
      // Both are down for a while.
      for (Rig* rig : {&right, &wrong}) set_clock(*rig, 15 * second);
    }
    play(dice.below(8), dice.chance(0.7));
    if (error > hour && dice.chance(0.5)) {
      set_clock(wrong, hour - error);
      play(1, true);
      error = hour;
    }
    set_clock(wrong, -error);
    play(10, true);
    // Steps that moved are off the grid, so the windows are compared while none is at their far ends.
    const auto compare = [&] {
      for (const std::size_t window : {0, 1, 2}) {
        for (const char* actual : {"0", "1"}) {
          CAPTURE(window);
          CHECK(wrong.get("confusion", {actual, "1"}, window) == right.get("confusion", {actual, "1"}, window));
        }
      }
    };
    compare();
    for (const Millis pause : {10 * minute, 2 * hour, 2 * day}) {
      right.pass(pause);
      wrong.pass(pause);
      play(3, true);
      compare();
    }
  }
}

TEST_CASE("when a clock that was always fast is set right, examples keep their ages") {
  Rig rig{"defaults: {windows: [5m, 1h]}"};
  for (int minutes = 0; minutes < 90; ++minutes, rig.pass(minute)) rig.send(example(0.9, 1));
  set_clock(rig, -hour - 1234);
  CHECK(rig.get("window_examples", {}, 0) == 4);
  CHECK(rig.get("window_examples", {}, 1) == 59);
  rig.pass(5 * minute);
  CHECK(rig.get("window_examples", {}, 0) == 0);
  CHECK(rig.get("window_examples", {}, 1) == 54);
}

TEST_CASE("events that state the right time are not lost to a clock that is ahead") {
  Rig rig{"defaults: {windows: [5m]}"};
  rig.send(example(0.9, 1));
  set_clock(rig, year);
  rig.pass(minute);
  rig.send(example(0.9, 1, fmt::format(",\"time\":{}", Rig::start + minute)));
  set_clock(rig, -year);
  CHECK(rig.get("window_examples") == 2);
}

TEST_CASE("a moment in the future settles nothing, and holds up nothing after it") {
  Rig rig{"defaults: {settle: 1h, default_actual: 0, windows: [5m]}"};
  rig.send(prediction(1, 0.9));
  set_clock(rig, year);
  rig.send(prediction(2, 0.9) + outcome(1, 1));
  rig.pass(50 * second);
  set_clock(rig, 10 * second);
  set_clock(rig, -year);
  CHECK(rig.intake().join.delay_seconds == 0);
  rig.send(prediction(3, 0.9));
  rig.pass((59 * minute) - 1);
  CHECK(rig.get("window_examples") == 0);
  rig.pass(minute + 1);
  CHECK(rig.get("window_examples") == 3);
  CHECK(rig.results(JoinResult::defaulted) == 2);
}

TEST_CASE("a leap that stays is believed once as much time has run, or settle") {
  Rig rig{"defaults: {settle: 1h, default_actual: 0, windows: [all]}"};
  rig.send(prediction(1, 0.9));
  set_clock(rig, 40 * minute);
  rig.pass((40 * minute) - 1);
  CHECK(rig.results(JoinResult::defaulted) == 0);
  rig.pass(1);
  CHECK(rig.results(JoinResult::defaulted) == 1);
}

TEST_CASE("the state stays bounded after a moment in the future") {
  Rig rig{"defaults: {windows: [60s]}"};
  rig.send(example(0.9, 1));
  set_clock(rig, year);
  set_clock(rig, -year);
  const auto size_after = [&](int seconds) {
    for (; seconds > 0; --seconds, rig.pass(second)) rig.send(example(0.9, 1));
    return saved(rig.engine).size();
  };
  const std::size_t early = size_after(5100);
  CHECK(size_after(2000) < early * 5 / 4);
}

}  // namespace
}  // namespace recalld
