#include <doctest/doctest.h>

#include "tests/unit/rig.hpp"

namespace recalld {
namespace {

TEST_SUITE_BEGIN("findings");

/// Empty unless it holds.
std::string finding(Rig& rig, std::string_view kind, const std::string& model = "default") {
  rig.pass(4 * second);
  auto findings = rig.engine.findings();
  for (const Finding& one : findings[model]) {
    if (one.kind == kind) return one.message;
  }
  return "";
}

bool says(const std::string& message, std::string_view part) { return message.find(part) != std::string::npos; }

template <class Line> std::string lines_for(int from, int to, const Line& line) {
  std::string lines;
  for (int id = from; id < to; ++id) lines += line(id);
  return lines;
}

std::string matched(int id) { return prediction(id, 0.9) + outcome(id, 1); }
std::string unmatched(int id) { return outcome(-1 - id, 1); }

std::string decision(std::string_view predicted, std::string_view actual) {
  return fmt::format("{{\"predicted\":\"{}\",\"actual\":\"{}\"}}\n", predicted, actual);
}
/// With a recall of 0.6.
std::string bits(int id) { return decision(id % 10 < 3 ? "1" : "0", id % 10 < 5 ? "1" : "0"); }

TEST_CASE("outcomes that stop matching are a finding, through a restart, until they match again") {
  Rig rig;
  rig.send(lines_for(0, 1000, matched));
  CHECK(finding(rig, "unmatched_outcomes").empty());
  rig.send(lines_for(0, 5000, unmatched));
  rig.restart();
  CHECK(says(finding(rig, "unmatched_outcomes"), "same id"));
  rig.send(lines_for(1000, 3000, matched));
  CHECK(finding(rig, "unmatched_outcomes").empty());
}

TEST_CASE("outcomes that come a little before their predictions are no finding") {
  Rig rig;
  for (int from = 0; from < 20'000; from += 2000) {
    rig.send(lines_for(from, from + 2000, [](int id) { return outcome(id, 1); }));
    rig.pass(2 * second);
    CHECK(rig.engine.findings().empty());
    rig.send(lines_for(from, from + 2000, [](int id) { return prediction(id, 0.9); }));
  }
}

TEST_CASE("a model name in two spellings is a finding on both") {
  Rig rig;
  rig.send(lines_for(0, 10, [](int id) {
    return prediction(id, 0.9, R"(,"model":"fraud-v2")") + outcome(id, 1, R"(,"model":"Fraud_v2")");
  }));
  CHECK(says(finding(rig, "unmatched_outcomes", "Fraud_v2"), "fraud-v2"));
  CHECK(says(finding(rig, "unmatched_outcomes", "fraud-v2"), "Fraud_v2"));
}

TEST_CASE("a large share of rejected lines is a finding, and a small one is not") {
  Rig rig;
  const auto one_in = [](int period) { return [period](int id) { return example(id % period == 0 ? 7 : 0.9, 1); }; };
  rig.send(lines_for(0, 2000, one_in(3)));
  CHECK(says(finding(rig, "rejected_events"), "bad_score"));
  for (const int size : {9600, 960, 960, 960, 9600}) {
    rig.send(lines_for(0, size, one_in(16)));
    CHECK(finding(rig, "rejected_events").empty());
  }
}

TEST_CASE("ids that come back are a finding only where the rule may mislead") {
  // A night's events for one id, from the time of that night.
  const auto after_nights = [](const auto& night) {
    Rig rig;
    for (int number = 0; number < 5; ++number, rig.pass(day))
      rig.send(lines_for(0, 50, [&](int id) { return night(id, number / 10.0, rig.clock.now - (12 * hour)); }));
    return finding(rig, "reused_ids");
  };
  const auto at = [](Instant time) { return fmt::format(",\"time\":{}", time); };
  CHECK(after_nights([&](int id, double score, Instant time) {
          return prediction(id, score, at(time)) + outcome(id, 1, at(time + hour));
        }).empty());
  CHECK(after_nights([&](int id, double score, Instant time) {
          return prediction(id, score, at(time)) + (score > 0 ? outcome(id, 1, at(time - day)) : "");
        }).empty());
  CHECK(says(after_nights([](int id, double score, Instant) { return prediction(id, score) + outcome(id, 1); }),
             "no `time`"));
  CHECK(says(after_nights([&](int id, double score, Instant time) {
               return prediction(id, score, at(time)) + outcome(id, id % 2, at(time - hour));
             }),
             "dated before"));
  CHECK(says(after_nights([&](int id, double score, Instant time) {
               return prediction(id, score, at(time)) + prediction(id, score, at(time + 1)) +
                      outcome(id, 1, at(time + 2));
             }),
             "several predictions"));
  CHECK(says(after_nights([](int id, double, Instant) { return prediction(id, 0.9) + outcome(id, 1); }), "count once"));
  CHECK(says(after_nights([](int id, double score, Instant) {
               const int own = id + static_cast<int>(1000 * score);
               return prediction(own, 0.9) + outcome(own, 0) + outcome(own, 1);
             }),
             "correct one another"));
}

TEST_CASE("a stray class leaves the headline as it was, and `classes` drops it") {
  for (const char* yaml : {"defaults: {windows: [all]}", "defaults: {windows: [all], positive: 1}"}) {
    Rig rig{yaml};
    rig.send(decision("0", "unknown") + lines_for(0, 1000, bits));
    rig.restart();
    CHECK(rig.get("recall") == 0.6);
    CHECK(rig.get("balanced_accuracy") == 0.8);
    CHECK(says(finding(rig, "class_mismatch"), "unknown"));

    const std::string fixed = "defaults: {windows: [all], classes: [0, 1]}";
    CHECK(rig.engine.conflict_with(parse_config(fixed, "").settings).empty());
    rig.configure(fixed);
    CHECK(rig.get("recall") == 0.6);
    CHECK(finding(rig, "class_mismatch").empty());
    CHECK(rig.send(decision("0", "unknown")).rejected == 1);
  }
}

TEST_CASE("with `positive`, the headline is that class against any number of others") {
  const auto animals = [](int id) {
    return decision(std::array{"cat", "dog", "fish"}.at(id % 3), id % 2 == 0 ? "cat" : "dog");
  };
  Rig named{"defaults: {windows: [all], positive: fish}"};
  named.send(lines_for(0, 60, animals) + decision("fish", "fish"));
  CHECK(named.get("recall") == 1);
  CHECK(finding(named, "class_mismatch").empty());

  Rig scored{"defaults: {windows: [all], positive: dog}"};
  scored.send(R"({"scores":{"cat":0.3,"dog":0.4,"fish":0.3},"actual":"dog"})"
              "\n"
              R"({"scores":{"cat":0.5,"dog":0.3,"fish":0.2},"actual":"fish"})");
  CHECK(scored.get("recall") == 1);
  CHECK(scored.get("roc_auc") == 1);
  CHECK(scored.get("class_roc_auc", {"fish"}) == 0);
}

TEST_CASE("classes that only the labels have are a finding, however common, and a rare real class is none") {
  for (const int period : {1000, 4}) {
    Rig rig;
    rig.send(lines_for(
                 0, 1000,
                 [&](int id) { return decision(id % 2 == 0 ? "ham" : "spam", id % period == 0 ? "unknown" : "ham"); }) +
             decision("spam", "spam"));
    CHECK(says(finding(rig, "class_mismatch"), "unknown"));
  }
  Rig rig;
  rig.send(lines_for(0, 1000, [](int id) { return id % 25 == 0 ? decision("2", "2") : bits(id); }));
  CHECK(finding(rig, "class_mismatch").empty());
}

TEST_CASE("a class that is common cannot be dropped") {
  Rig rig;
  rig.send(lines_for(0, 90, [](int id) { return decision(std::to_string(id % 3), std::to_string(id % 3)); }));
  CHECK_FALSE(rig.engine.view().models[0].schema->binary());
  CHECK(finding(rig, "class_mismatch").empty());
  CHECK_FALSE(rig.engine.conflict_with(parse_config("defaults: {classes: [0, 1]}", "").settings).empty());
}

TEST_CASE("two vocabularies are a finding, and `aliases` makes them one") {
  const std::string lines =
      lines_for(0, 40, [](int id) { return decision(id % 2 == 0 ? "LABEL_0" : "LABEL_1", id % 2 == 0 ? "0" : "1"); });
  Rig apart;
  apart.send(lines);
  CHECK(says(finding(apart, "class_mismatch"), "LABEL_1"));
  Rig joined{"defaults: {windows: [all], aliases: {LABEL_0: 0, LABEL_1: 1}}"};
  joined.send(lines);
  CHECK(joined.get("recall") == 1);
  CHECK(finding(joined, "class_mismatch").empty());
}

TEST_CASE("classes that differ only in case or Unicode form are a finding") {
  for (const auto& [first, other] : {std::pair{"Spam", "spam"}, {"caf\u00e9", "cafe\u0301"}}) {
    Rig rig;
    rig.send(decision(first, first) + decision("ham", other));
    CHECK(says(finding(rig, "class_mismatch"), "differ only"));
  }
}

}  // namespace
}  // namespace recalld
