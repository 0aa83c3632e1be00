#include <doctest/doctest.h>

#include <set>

#include "tests/unit/rig.hpp"

namespace recalld {
namespace {

TEST_SUITE_BEGIN("join");

TEST_CASE("an unanswered prediction expires at its deadline and no sooner") {
  Rig rig{"defaults: {wait: 60s}"};
  rig.send(prediction(1, 0.9) + outcome(2, 1));
  rig.pass(59 * second);
  CHECK(rig.intake().join.waiting_predictions == 1);
  rig.pass(second);
  CHECK(rig.intake().join.waiting_predictions == 0);
  CHECK(rig.results(JoinResult::expired) == 1);
  CHECK(rig.results(JoinResult::orphaned) == 1);
}

TEST_CASE("downtime ends no wait") {
  Rig rig{"defaults: {wait: 60s}"};
  rig.send(prediction(1, 0.9));
  rig.clock.now += day;
  rig.pass(second);
  rig.send(outcome(1, 1));
  CHECK(rig.get("window_examples") == 1);
}

TEST_CASE("nothing is judged before it settles, and then a missing label takes the default") {
  Rig rig{"defaults: {settle: 1h, default_actual: 0, windows: [all]}"};
  rig.send(prediction(1, 0.9) + prediction(2, 0.2) + outcome(1, 1));
  rig.pass(hour - 1);
  CHECK(rig.get("window_examples") == 0);
  rig.pass(1);
  CHECK(rig.get("accuracy") == 1);
  CHECK(rig.results(JoinResult::defaulted) == 1);
  rig.send(outcome(2, 1));
  CHECK(rig.get("recall") == 0.5);
  CHECK(rig.get("window_examples") == 2);
}

TEST_CASE("an old prediction settles though newer ones came before it") {
  Rig rig{"defaults: {settle: 1h, default_actual: 0, windows: [all]}"};
  rig.send(prediction(1, 0.9) + prediction(2, 0.2, fmt::format(",\"time\":{}", Rig::start - (50 * minute))));
  rig.pass(10 * minute);
  CHECK(rig.get("window_examples") == 1);
}

TEST_CASE("no default applies while an input is behind") {
  Rig rig{"defaults: {settle: 1s, default_actual: 0, windows: [all]}"};
  rig.clock.catching_up = true;
  rig.send(prediction(1, 0.9, fmt::format(",\"time\":{}", Rig::start - day)));
  rig.pass(0);
  rig.send(outcome(1, 1));
  CHECK(rig.results(JoinResult::defaulted) == 0);
  CHECK(rig.get("recall") == 1);
}

TEST_CASE("an outcome older than the label changes nothing") {
  Rig rig;
  rig.send(prediction(1, 0.9) + outcome(1, 1, ",\"time\":2000") + outcome(1, 0, ",\"time\":1000"));
  CHECK(rig.get("recall") == 1);
  CHECK(rig.results(JoinResult::superseded) == 1);
}

TEST_CASE("a label on a prediction's own line is for that version alone") {
  Rig rig;
  rig.send(prediction(1, 0.9, R"(,"version":"a","actual":1)") + prediction(1, 0.2, R"(,"version":"b")"));
  CHECK(rig.get("window_examples", {}, 0, 1) == 0);
}

/// The rules of the join and the windows, worked out from scratch at each step.
class PlainCalculation {
 public:
  void predict(int id, int version, double score, Instant now) {
    if (!scores_.try_emplace({id, version}, score).second || !labels_.contains(id)) return;
    examples_.push_back({id, version, now});
    labelled_early_.insert(id);
  }

  /// Such an outcome would label the round anew, though it says the same.
  [[nodiscard]] bool would_move(int id, int actual) const {
    return labelled_early_.contains(id) && labels_.at(id) == actual;
  }

  void label(int id, int actual, Instant now) {
    if (labels_.contains(id) && labels_[id] == actual) return;
    labels_[id] = actual;
    labelled_early_.erase(id);
    std::erase_if(examples_, [id](const Counted& one) { return one.id == id; });
    for (const int version : {0, 1}) {
      if (scores_.contains({id, version})) examples_.push_back({id, version, now});
    }
  }

  void check(const Rig& rig, int version, std::size_t window, Instant after, std::size_t last) const {
    std::vector<std::pair<double, int>> cases;
    for (auto one = examples_.rbegin(); one != examples_.rend() && cases.size() < last; ++one) {
      if (one->version == version && one->time > after)
        cases.emplace_back(scores_.at({one->id, version}), labels_.at(one->id));
    }
    Average right;
    Average loss;
    Average ordered;
    for (const auto& [score, actual] : cases) {
      right.add((score >= 0.5) == (actual == 1) ? 1 : 0);
      loss.add(-std::log(actual == 1 ? score : 1 - score));
      for (const auto& [other, other_actual] : cases) {
        if (actual > other_actual) ordered.add(score == other ? 0.5 : static_cast<double>(score > other));
      }
    }
    const auto agrees = [&](GaugeId gauge, Figure expected) {
      const double got = rig.get(gauge, {}, window, static_cast<std::size_t>(version));
      return expected ? std::abs(got - *expected) < 1e-12 : std::isnan(got);
    };
    REQUIRE(agrees("window_examples", static_cast<double>(cases.size())));
    REQUIRE(agrees("accuracy", right.value()));
    REQUIRE(agrees("log_loss", loss.value()));
    REQUIRE(agrees("roc_auc", ordered.value()));
  }

 private:
  struct Counted {
    int id;
    int version;
    Instant time;
  };
  std::map<std::pair<int, int>, double> scores_;
  std::map<int, int> labels_;
  std::set<int> labelled_early_;
  std::vector<Counted> examples_;
};

TEST_CASE("reordered, repeated and corrected events agree with a plain calculation at every step") {
  for (const std::uint64_t seed : {1, 2, 3}) {
    CAPTURE(seed);
    Dice dice{seed};
    Rig rig{"defaults: {windows: [all, 60s, 7, 20]}", seed};
    rig.send(prediction(-1, 0.5, R"(,"version":0)") + prediction(-1, 0.5, R"(,"version":1)"));
    PlainCalculation plain;
    for (int step = 0; step < 600; ++step) {
      CAPTURE(step);
      const int id = (step / 6) + dice.below(15);
      const int version = dice.below(2);
      if (dice.chance(0.55)) {
        for (const int scorer : {version, 1 - version}) {
          const double score = (((id * 7) + (scorer * 3)) % 19 + 1) / 20.0;
          rig.send(prediction(id, score, fmt::format(",\"version\":{}", scorer)));
          plain.predict(id, scorer, score, rig.clock.now);
        }
      } else if (const int actual = dice.below(2); !plain.would_move(id, actual)) {
        rig.send(outcome(id, actual));
        plain.label(id, actual, rig.clock.now);
      }
      if (dice.chance(0.4)) rig.pass(dice.below(3) * second);
      plain.check(rig, version, 0, no_time, 1000);
      plain.check(rig, version, 1, rig.clock.now - minute, 1000);
      plain.check(rig, version, 2, no_time, 7);
      plain.check(rig, version, 3, no_time, 20);
    }
  }
}

}  // namespace
}  // namespace recalld
