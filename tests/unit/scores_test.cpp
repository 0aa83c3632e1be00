#include <doctest/doctest.h>

#include "lib/stats/ranking.hpp"
#include "tests/unit/rig.hpp"

namespace recalld {
namespace {

TEST_SUITE_BEGIN("scores");

using Cases = std::vector<std::pair<double, int>>;

struct Shape {
  const char* name;
  double positives;
  /// From evidence that is normal, and higher for positives.
  double (*score)(double evidence, Dice& dice);
};

constexpr auto shapes = std::to_array<Shape>({
    {"spread", 0.4, [](double evidence, Dice&) { return sigmoid(evidence); }},
    {"rare", 0.002, [](double evidence, Dice&) { return sigmoid((2 * evidence) - 9); }},
    {"very rare", 0.0002, [](double evidence, Dice&) { return sigmoid(evidence - 8); }},
    {"crowded at 1", 0.5, [](double evidence, Dice&) { return 1 - (1e-9 * sigmoid(-evidence)); }},
    {"saturated", 0.5, [](double evidence, Dice&) { return sigmoid(40 * (evidence - 1)); }},
    {"narrow band", 0.3, [](double evidence, Dice&) { return 0.5 + (1e-7 * evidence); }},
    {"band with a tail", 0.3,
     [](double evidence, Dice& dice) {
       return dice.chance(0.01) ? std::pow(10, -30 * dice.uniform()) : 0.3 + (1e-6 * evidence);
     }},
    {"band in noise", 0.3,
     [](double evidence, Dice& dice) { return dice.chance(0.1) ? dice.uniform() : 0.3 + (1e-8 * evidence); }},
    {"tied", 0.3, [](double evidence, Dice&) { return std::round(20 * sigmoid(evidence)) / 20; }},
    {"signed", 0.3, [](double evidence, Dice&) { return std::sinh(5 * evidence); }},
});

Cases draw(const Shape& shape) {
  Dice dice{7};
  Cases cases;
  for (int index = 0; index < 200'000; ++index) {
    const int actual = dice.bit(shape.positives);
    cases.emplace_back(shape.score(dice.normal() + (2 * actual), dice), actual);
  }
  return cases;
}

void check_against_exact(const Histogram& histogram, Cases cases) {
  std::ranges::sort(cases, std::greater{});
  double positives = 0;
  double negatives = 0;
  double pairs = 0;
  double precision = 0;
  for (std::size_t index = 0; index < cases.size();) {
    std::array<double, 2> tied{};
    for (const double score = cases[index].first; index < cases.size() && cases[index].first == score; ++index)
      ++tied.at(cases[index].second);
    pairs += tied[0] * (positives + (tied[1] / 2));
    positives += tied[1];
    negatives += tied[0];
    precision += tied[1] * positives / (positives + negatives);
  }
  const Ranking ranking{histogram};
  const double error = std::abs(ranking.auc().value_or(-1) - (pairs / (positives * negatives)));
  CHECK(error < 1e-4);
  CHECK(error <= ranking.auc_max_error().value_or(0) + 1e-12);
  CHECK(std::abs(ranking.average_precision().value_or(-1) - (precision / positives)) < 1e-3);
}

TEST_CASE("AUC and average precision hold for any shape and order of scores, merged or corrected") {
  for (const Shape& shape : shapes) {
    CAPTURE(std::string{shape.name});
    Cases cases = draw(shape);
    const auto add = [](Histogram& histogram, std::span<const Cases::value_type> some, double weight) {
      for (const auto& [score, actual] : some) histogram.add(score, actual == 1, weight, 4096);
    };

    Histogram merged;
    for (std::size_t from = 0; from < cases.size(); from += 10'000) {
      Histogram step;
      add(step, std::span{cases}.subspan(from, 10'000), 1);
      step.freeze(2048);
      merged.merge(step, 16384);
    }
    check_against_exact(merged, cases);

    Histogram whole;
    add(whole, cases, 1);
    check_against_exact(whole, cases);
    add(whole, std::span{cases}.last(20'000), -1);
    cases.resize(180'000);
    check_against_exact(whole, cases);

    for (const bool by_class : {false, true}) {
      CAPTURE(by_class);
      std::ranges::sort(cases, {}, [=](const auto& one) { return std::pair{by_class ? one.second : 0, one.first}; });
      Histogram sorted;
      add(sorted, cases, 1);
      check_against_exact(sorted, cases);
    }
  }
}

TEST_CASE("AUC holds for any shape of scores in a window whose steps have come and gone") {
  constexpr std::size_t per_step = 2000;
  for (const Shape& shape : shapes) {
    CAPTURE(std::string{shape.name});
    const Cases cases = draw(shape);
    Rig rig{"defaults: {windows: [1m], score_type: raw, classes: [0, 1]}"};
    const auto window = [&] { return rig.engine.view().models.at(0).versions.at(0).windows.at(0).examples.summary(); };
    for (std::size_t from = 0; from < cases.size(); from += per_step) {
      rig.pass(second);
      std::string lines;
      for (const auto& [score, actual] : std::span{cases}.subspan(from, per_step)) lines += example(score, actual);
      rig.send(lines);
      if (from % (10 * per_step) == 0) window();  // Reading fills caches, which the last read must not be misled by.
    }
    check_against_exact(window().overall.histogram, {cases.end() - (60 * per_step), cases.end()});
  }
}

}  // namespace
}  // namespace recalld
