#include <doctest/doctest.h>

#include "tests/unit/rig.hpp"

namespace recalld {
namespace {

TEST_SUITE_BEGIN("rounds");

std::string at(Instant time) { return fmt::format(",\"time\":{}", time); }
std::string at_second(int seconds) { return at(Rig::start - hour + (seconds * second)); }
std::string of(std::string_view version) { return fmt::format(R"(,"version":"{}")", version); }

/// Calls `check` with a rig that has had the lines, for each order of them.
template <class Check> void in_every_order(std::vector<std::string> lines, const Check& check) {
  std::ranges::sort(lines);
  do {
    Rig rig;
    for (const std::string& line : lines) rig.send(line);
    check(rig);
  } while (std::ranges::next_permutation(lines).found);
}

TEST_CASE("the last outcome by time is the label") {
  in_every_order({prediction(1, 0.9, at_second(0)), outcome(1, 1, at_second(10)), outcome(1, 0, at_second(20)),
                  outcome(1, 1, at_second(30))},
                 [](const Rig& rig) { CHECK(rig.get("confusion", {"1", "1"}) == 1); });
}

TEST_CASE("each round has its own label, and the newest waits for one") {
  in_every_order({prediction(1, 0.9, at_second(0)), outcome(1, 1, at_second(0)), prediction(1, 0.2, at_second(20)),
                  outcome(1, 0, at_second(30)), prediction(1, 0.9, at_second(40))},
                 [](const Rig& rig) {
                   CHECK(rig.get("window_examples") == 2);
                   CHECK(rig.get("accuracy") == 1);
                   CHECK(rig.intake().join.waiting_predictions == 1);
                 });
}

TEST_CASE("a late shadow takes the outcome before it, and is paired") {
  Rig rig;
  rig.send(prediction(1, 0.9, of("a")) + outcome(1, 1) + prediction(1, 0.2, of("b")));
  CHECK(rig.get("paired_recall_difference", {"a"}, 0, 1) == -1);
}

TEST_CASE("events with no time keep their order within one message") {
  Rig rig;
  rig.send(prediction(1, 0.9) + outcome(1, 1) + prediction(1, 0.2) + outcome(1, 0) + prediction(1, 0.8));
  CHECK(rig.get("window_examples") == 2);
  CHECK(rig.get("accuracy") == 1);
}

TEST_CASE("future times order events and tell duplicates as they were written, and count as now") {
  Rig rig{"defaults: {windows: [5m]}"};
  const std::string first = prediction(1, 0.9, at(Rig::start + day));
  rig.send(first + outcome(1, 0, at(Rig::start + (4 * day))));
  rig.pass(second);
  rig.send(first + prediction(1, 0.9, at(Rig::start + (3 * day))) + outcome(1, 1, at(Rig::start + (2 * day))));
  CHECK(rig.get("window_examples") == 2);
  CHECK(rig.get("precision") == 0.5);
  rig.engine.verify();
}

TEST_CASE("an outcome with no time follows a prediction whose producer's clock is ahead") {
  Rig rig;
  for (int night = 0; night < 4; ++night, rig.pass(23 * hour)) {
    rig.send(prediction(1, night % 2 == 0 ? 0.1 : 0.9, at(rig.clock.now + (2 * hour))));
    rig.pass(hour);
    rig.send(outcome(1, night % 2));
  }
  CHECK(rig.get("window_examples") == 4);
  CHECK(rig.get("accuracy") == 1);
}

TEST_CASE("an id can be scored every night for a year, with or without labels") {
  for (const char* wait : {"7d", "400d"}) {
    Rig rig{fmt::format("defaults: {{windows: [all], wait: {}}}", wait)};
    for (int night = 0; night < 365; ++night, rig.pass(23 * hour)) {
      const int actual = night % 3 == 0 ? 1 : 0;
      const double score = (actual * 0.5) + (night / 1000.0);
      REQUIRE(rig.send(prediction(1, score) + prediction(2, score)).rejected == 0);
      rig.pass(hour);
      rig.send(outcome(1, actual));
    }
    CHECK(rig.get("window_examples") == 365);
    CHECK(rig.get("accuracy") == 1);
    rig.pass(401 * day);
    CHECK(rig.engine.view().join_bytes == 0);
  }
}

TEST_CASE("an outcome that comes after its prediction's wait labels no later one") {
  Rig rig{"defaults: {windows: [all], wait: 3d}"};
  for (int night = 0; night < 10; ++night, rig.pass(day))
    rig.send(prediction(1, 0.9, at(rig.clock.now)) + (night >= 5 ? outcome(1, 1, at(rig.clock.now - (5 * day))) : ""));
  CHECK(rig.get("window_examples") == 0);
}

TEST_CASE("one version's round is one case to intervals and the drop test") {
  Rig once;
  Rig often;
  for (int id = 0; id < 200; ++id) {
    const double score = id % 10 == 0 ? 0.1 : 0.6;
    once.send(prediction(id, score) + outcome(id, 1));
    std::string lines;
    for (int repeat = 0; repeat < 60; ++repeat) lines += prediction(id, score + (repeat / 1000.0));
    often.send(lines + outcome(id, 1));
  }
  CHECK(often.get("window_examples") == 12'000);
  CHECK(often.get("recall", {}, 0, 0, 1) == doctest::Approx(once.get("recall", {}, 0, 0, 1)));
  CHECK(often.engine.view().models[0].versions[0].hit_histories->at(1).positives == 200);
}

TEST_CASE("with a default, a late outcome corrects its example where it is") {
  Rig rig{"defaults: {settle: 1d, default_actual: 0, wait: 30d, windows: [1d, 7d, 2]}"};
  rig.send(prediction(1, 0.9));
  rig.pass(3 * day);
  rig.send(prediction(2, 0.1) + prediction(3, 0.1));
  rig.pass(day);
  rig.send(outcome(1, 1));
  CHECK(rig.get("confusion", {"1", "1"}, 0) == 0);
  CHECK(rig.get("confusion", {"1", "1"}, 1) == 1);
  CHECK(rig.get("confusion", {"0", "0"}, 2) == 2);
}

TEST_CASE("after a restart, no default applies for as long as the daemon was down, and at most for settle") {
  for (const Millis downtime : {3 * second, 20 * minute, 2 * hour}) {
    Rig rig{"defaults: {settle: 1h, default_actual: 0, wait: 90m, windows: [all]}"};
    rig.send(prediction(1, 0.9) + prediction(2, 0.9));
    rig.pass(hour - second);
    rig.restart(downtime);
    rig.send(outcome(1, 1));
    CHECK(rig.get("confusion", {"1", "1"}) == 1);
    rig.pass(std::min(downtime, hour) - 1);
    CHECK(rig.results(JoinResult::defaulted) == 0);
    rig.pass(1);
    CHECK(rig.results(JoinResult::defaulted) == 1);
  }
}

TEST_CASE("a correction of a very heavy example leaves the light ones") {
  Rig rig;
  for (int id = 0; id < 5; ++id) rig.send(prediction(id, 0.9) + outcome(id, 1));
  const double lower = rig.get("recall", {}, 0, 0, 1);
  rig.send(prediction(9, 0.9, R"(,"weight":1e9)") + outcome(9, 1) + outcome(9, 0));
  CHECK(rig.get("recall", {}, 0, 0, 1) == lower);
  CHECK(rig.get("roc_auc") == 0.5);
}

TEST_CASE("after compare_to changes, a correction takes out no pair that was never added") {
  Rig rig{"defaults: {windows: [all], compare_to: a}"};
  const auto both = [](int id) { return prediction(id, 0.9, of("a")) + prediction(id, 0.8, of("b")) + outcome(id, 1); };
  rig.send(both(1));
  rig.configure("defaults: {windows: [all], compare_to: b}");
  rig.send(both(2) + both(3) + outcome(1, 0));
  CHECK(rig.get("paired_examples", {"b"}) == 3);
}

TEST_CASE("a backfill with the outcomes first shows the drop test no label of another round") {
  Rig rig;
  Dice dice{2};
  std::string outcomes;
  std::vector<std::string> nights(20);
  for (std::size_t night = 0; night < nights.size(); ++night) {
    const Instant time = Rig::start - ((30 - night) * day);
    for (int id = 0; id < 500; ++id) {
      const int actual = dice.bit(0.4);
      nights[night] += prediction(id, dice.chance(actual == 1 ? 0.9 : 0.05) ? 0.9 : 0.1, at(time));
      outcomes += outcome(id, actual, at(time + hour));
    }
  }
  rig.send(outcomes);
  for (const std::string& night : nights) rig.send(night);
  CHECK(rig.drop_test().drops() == 0);
  CHECK(rig.drop_test().baseline({}) > 0.85);
}

TEST_CASE("labels on their own lines teach the drop test nothing of how long outcomes take") {
  Rig rig;
  Dice dice{1};
  for (int count = 0; count < 6000; ++count) {
    const int actual = dice.bit(0.5);
    rig.send(example(dice.chance(actual == 1 ? 0.95 : 0.05) ? 0.9 : 0.1, actual));
  }
  std::string labels;
  for (int id = 0; id < 400; ++id, rig.pass(second)) {
    const int actual = dice.bit(0.5);
    rig.send(prediction(id, dice.chance(actual == 1 ? 0.5 : 0.05) ? 0.9 : 0.1));
    labels += outcome(id, actual);
  }
  rig.pass(hour);
  rig.send(labels);
  CHECK(rig.drop_test().raised());
}

}  // namespace
}  // namespace recalld
