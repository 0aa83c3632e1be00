// `recalld_tests -ts=drop_test -s | grep MESSAGE` prints the figures of docs/drop-test.md.

#include <doctest/doctest.h>

#include <numbers>

#include "tests/unit/rig.hpp"

namespace recalld {
namespace {

TEST_SUITE_BEGIN("drop_test");

const std::string one_window = "defaults: {windows: [1]}";

/// Sends positives, each caught with the chance `recall(its number)`.
template <class Recall>
void send_positives(Rig& rig, Dice& dice, int count, const Recall& recall, std::string_view more = "") {
  const std::array<std::string, 2> lines{example(0.1, 1, more), example(0.9, 1, more)};
  std::string text;
  for (int number = 0; number < count; ++number) {
    text += lines.at(dice.bit(recall(number)));
    if (text.size() > 100'000) rig.send(std::exchange(text, ""));
  }
  rig.send(text);
}

auto steady(double recall) {
  return [recall](int) { return recall; };
}

Drop first_drop(const Rig& rig, std::size_t version = 0) {
  const auto drops = rig.engine.view().models[0].versions.at(version).drops;
  return drops.empty() ? Drop{.start_position = 1'000'000} : drops.front();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

TEST_CASE("a healthy model raises at most one false alarm per million positives") {
  for (const double baseline : {0.3, 0.6, 0.9, 0.99}) {
    for (const double wander : {0.0, 0.02}) {
      constexpr int runs = 20;
      std::uint64_t alarms = 0;
      for (std::uint64_t seed = 0; seed < runs; ++seed) {
        Rig rig{one_window};
        Dice dice{seed};
        const double phase = dice.uniform();
        send_positives(rig, dice, 200'000, [=](int number) {
          return baseline + (wander * std::sin(2 * std::numbers::pi * (phase + (number / 20'000.0))));
        });
        alarms += rig.drop_test().drops();
      }
      MESSAGE(
          fmt::format("recall {} wandering by {}: {} false alarms in 4 million positives", baseline, wander, alarms));
      CHECK(alarms <= 4);
    }
  }
}

TEST_CASE("a drop from 0.9 is raised soon, and cleared after the recovery") {
  for (const double dropped : {0.8, 0.7, 0.5, 0.0}) {
    std::vector<double> raised;
    std::vector<double> cleared;
    for (std::uint64_t seed = 0; seed < 101; ++seed) {
      Rig rig{one_window};
      Dice dice{seed};
      send_positives(rig, dice, 16'000,
                     [=](int number) { return number >= 10'000 && number < 13'000 ? dropped : 0.9; });
      const Drop drop = first_drop(rig);
      raised.push_back(static_cast<double>(drop.start_position) - 10'000);
      cleared.push_back(static_cast<double>(drop.end_position.value_or(1'000'000)) - 13'000);
    }
    MESSAGE(fmt::format("0.9 to {}: raised after {} positives, cleared after {}", dropped, median(raised),
                        median(cleared)));
    CHECK(median(raised) <= (dropped < 0.75 ? 140 : 1000));
    CHECK(median(cleared) <= 450);
  }
}

TEST_CASE("slow decay is not learned as normal") {
  std::uint64_t latest = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Rig rig{one_window};
    Dice dice{seed};
    send_positives(rig, dice, 50'000, [](int number) { return 0.9 - (0.2 * number / 50'000); });
    latest = std::max(latest, first_drop(rig).start_position);
  }
  MESSAGE(fmt::format("decay: raised by positive {} at the latest", latest));
  CHECK(latest <= 30'000);
}

TEST_CASE("a worse new version is caught, until its recall is accepted") {
  Rig rig{one_window};
  Dice dice{1};
  send_positives(rig, dice, 10'000, steady(0.9), R"(,"version":"v1")");
  send_positives(rig, dice, 400, steady(0.7), R"(,"version":"v2")");
  CHECK_FALSE(rig.drop_test(0).raised());
  CHECK(rig.drop_test(1).raised());
  CHECK(rig.run({.kind = Command::Kind::accept, .model = "default", .version = "v2"}).accepted == 1);
  send_positives(rig, dice, 10'000, steady(0.7), R"(,"version":"v2")");
  CHECK(rig.drop_test(1).drops() == 1);
  CHECK_FALSE(rig.drop_test(1).raised());
}

/// Twelve days of predictions, an hour at a time, with recall `late_recall` from the eighth.
template <class Due> std::uint64_t drops_with_labels(std::uint64_t seed, double late_recall, const Due& due) {
  Rig rig{"defaults: {windows: [1], wait: 30d}"};
  Dice dice{seed};
  std::multimap<std::pair<int, int>, std::string> labels;
  for (int time = 0, id = 0; time < 12 * 24; ++time, rig.pass(hour)) {
    std::string lines;
    for (const int end = id + 100; id < end; ++id) {
      const int actual = dice.bit(0.5);
      const bool flagged = dice.chance(actual == 1 ? (time < 7 * 24 ? 0.9 : late_recall) : 0.05);
      lines += prediction(id, flagged ? 0.9 : 0.1);
      if (dice.chance(0.95)) labels.emplace(std::pair{due(time, flagged), flagged ? 0 : 1}, outcome(id, actual));
    }
    rig.send(lines);
    for (lines.clear(); !labels.empty() && labels.begin()->first.first <= time; labels.erase(labels.begin())) {
      lines += labels.begin()->second;
      if (lines.size() > 2000) rig.send(std::exchange(lines, ""));
    }
    rig.send(lines);
  }
  return rig.drop_test().drops();
}

TEST_CASE("the order of labels raises no alarm, and hides no drop") {
  const auto nightly = [](int time, bool) { return ((time / 24) + 1) * 24; };
  const auto flagged_sooner = [](int time, bool flagged) { return time + (flagged ? 1 : 18); };
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    CHECK(drops_with_labels(seed, 0.9, nightly) == 0);
    CHECK(drops_with_labels(seed, 0.9, flagged_sooner) == 0);
  }
  CHECK(drops_with_labels(1, 0.7, nightly) == 1);
  CHECK(drops_with_labels(1, 0.7, flagged_sooner) == 1);
}

}  // namespace
}  // namespace recalld
