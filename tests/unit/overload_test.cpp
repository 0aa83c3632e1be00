#include <doctest/doctest.h>

#include "tests/unit/rig.hpp"

namespace recalld {
namespace {

TEST_SUITE_BEGIN("overload");

constexpr std::size_t limit = 1 << 20;
constexpr int capacity = limit / 46;

TEST_CASE("at ten times the join's capacity, ratios stay right and memory stays at the limit") {
  // With labels before it settles, and with most coming after as corrections.
  for (const char* settle : {"settle: 100s, wait: 100s", "settle: 20s, wait: 100s"}) {
    CAPTURE(std::string{settle});
    Rig rig{fmt::format("limits: {{join_memory: 1MiB}}\ndefaults: {{windows: [all], {}, default_actual: 0}}", settle)};
    Dice dice{3};
    std::map<int, std::string> labels;
    double narrowest = 1;
    int id = 0;
    for (int time = 0; time < 800; ++time, rig.pass(second)) {
      std::string lines = std::move(labels[time]);
      const int rate = time >= 100 && time < 400 ? capacity / 10 : capacity / 1000;
      for (const int end = id + (time < 650 ? rate : 0); id < end; ++id) {
        const bool positive = dice.chance(0.2);
        const bool flagged = dice.chance(positive ? 0.8 : 0.05);
        lines += prediction(id, flagged ? 0.9 : 0.1);
        if (positive) labels[time + (flagged ? 2 : 80)] += outcome(id, 1);
      }
      rig.send(lines);
      REQUIRE(rig.engine.view().join_bytes <= limit);
      narrowest = std::min(narrowest, rig.intake().sample_ratio);
    }
    MESSAGE(fmt::format("recall {:.4f}, precision {:.4f}, narrowest sample {:.3f}", rig.get("recall"),
                        rig.get("precision"), narrowest));
    CHECK(narrowest < 0.15);
    CHECK(rig.intake().sample_ratio == 1);
    CHECK(std::abs(rig.get("recall") - 0.8) < 0.015);
    CHECK(std::abs(rig.get("precision") - 0.8) < 0.015);
    CHECK(rig.get("class_support", {"0"}) + rig.get("class_support", {"1"}) == doctest::Approx(id).epsilon(0.02));
  }
}

TEST_CASE("remembered pairs make way, and nothing that waits is shed for them") {
  Rig rig{"limits: {join_memory: 1MiB}\ndefaults: {windows: [all]}"};
  std::string late;
  for (int from = 0; from < 200'000; from += 1000) {
    std::string lines;
    for (int id = from; id < from + 1000; ++id) {
      lines += prediction(id, 0.9, id % 3 == 0 ? R"(,"segments":{"a":"b"})" : "");
      (id % 20 == 0 ? late : lines) += outcome(id, 1);
    }
    rig.send(lines);
  }
  rig.send(late);
  CHECK(rig.results(JoinResult::shed) == 0);
  CHECK(rig.get("window_examples") == 200'000);
  CHECK(rig.get("segment_window_examples", {"a", "b"}) == 66'667);
}

TEST_CASE("a noisy model does not starve a quiet one") {
  Rig rig{"limits: {join_memory: 1MiB}"};
  for (int round = 0; round < 100; ++round) {
    std::string lines = prediction(round, 0.9, R"(,"model":"a")");
    for (int id = 0; id < 2000; ++id) lines += prediction((round * 2000) + id, 0.9, R"(,"model":"b")");
    rig.send(lines);
  }
  CHECK(rig.intake(0).join.waiting_predictions == 100);
  CHECK(rig.intake(0).sample_ratio == 1);
  CHECK(rig.intake(1).sample_ratio < 0.2);
}

}  // namespace
}  // namespace recalld
