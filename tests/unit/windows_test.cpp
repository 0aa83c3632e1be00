#include <doctest/doctest.h>

#include "tests/unit/rig.hpp"

namespace recalld {
namespace {

TEST_SUITE_BEGIN("windows");

TEST_CASE("a time window ages while nothing arrives, and never holds more than its length") {
  Rig rig{"defaults: {windows: [60s]}"};
  rig.send(example(0.9, 1));
  rig.pass(minute - 1);
  CHECK(rig.get("window_examples") == 1);
  rig.pass(1);
  CHECK(rig.get("window_examples") == 0);
  CHECK(std::isnan(rig.get("accuracy")));
}

TEST_CASE("a correction leaves no trace of the old example, fractional weights included") {
  Rig rig{"defaults: {windows: [1h]}"};
  rig.send(prediction(1, 1, R"(,"weight":0.1)") + outcome(1, 0, R"(,"weight":0.3)") +
           example(1, 1, R"(,"weight":0.7)"));
  rig.pass(10 * minute);
  rig.send(outcome(1, 1));
  CHECK(rig.get("brier_score") == 0);
  CHECK(std::isnan(rig.get("roc_auc")));
  CHECK(std::isnan(rig.get("specificity")));
}

TEST_CASE("a new window starts empty, and a correction takes nothing from it that it never held") {
  Rig rig{"defaults: {windows: [1h]}"};
  rig.send(prediction(1, 0.9) + outcome(1, 0));
  rig.pass(second);
  rig.configure("defaults: {windows: [1h, all], settle: 1s}");
  rig.pass(second);
  rig.send(outcome(1, 1));
  for (const std::size_t window : {0, 1}) {
    CHECK(rig.get("window_examples", {}, window) == 1);
    CHECK(rig.get("log_loss", {}, window) == doctest::Approx(-std::log(0.9)));
  }
}

TEST_CASE("a quiet version retires, but the latest one stays") {
  Rig rig{"defaults: {windows: [5m], wait: 10m}"};
  rig.send(example(0.9, 1, R"(,"version":"old")") + example(0.9, 1, R"(,"version":"new")"));
  rig.pass(hour - 1);
  CHECK(rig.engine.view().models[0].versions.size() == 2);
  rig.pass(1);
  const View view = rig.engine.view();
  REQUIRE(view.models[0].versions.size() == 1);
  CHECK(view.models[0].versions[0].name == "new");
}

TEST_CASE("a time window's saved size does not grow with the event rate") {
  const auto saved_bytes = [](int per_step) {
    Rig rig{"defaults: {windows: [60s]}"};
    Dice dice{1};
    for (int step = 0; step < 8; ++step, rig.pass(second)) {
      std::string lines;
      for (int index = 0; index < per_step; ++index) lines += example(dice.uniform(), dice.bit(0.3));
      rig.send(lines);
    }
    return saved(rig.engine).size();
  };
  CHECK(saved_bytes(50'000) < saved_bytes(5'000) * 3 / 2);
}

}  // namespace
}  // namespace recalld
