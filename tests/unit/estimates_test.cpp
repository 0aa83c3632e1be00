#include <doctest/doctest.h>

#include "lib/stats/estimate.hpp"
#include "lib/stats/paired.hpp"
#include "tests/unit/rig.hpp"

namespace recalld {
namespace {

TEST_SUITE_BEGIN("estimates");

constexpr std::array<ClassId, 2> two_classes{0, 1};

/// An overconfident model, on inputs whose true logit is normal about `centre`.
Example draw(Dice& dice, double centre, double truth_shift = 0) {
  const double logit = centre + (2 * dice.normal());
  Example one;
  one.value = sigmoid(1.8 * logit);
  one.measure = Measure::score;
  one.positive = 1;
  one.predicted = logit >= 0 ? 1 : 0;
  one.actual = dice.chance(sigmoid(logit + truth_shift)) ? 1 : 0;
  return one;
}

void send(Rig& rig, Dice& dice, int count, const std::function<std::string(const Example&)>& line, double centre = 0,
          double truth_shift = 0) {
  std::string lines;
  for (int index = 0; index < count; ++index) lines += line(draw(dice, centre, truth_shift));
  rig.send(lines);
}

std::string labelled(const Example& one) { return example(one.value, one.actual); }
std::string unlabelled(const Example& one) { return fmt::format("{{\"score\":{}}}\n", one.value); }

TEST_CASE("a shift in inputs is seen with no labels, and a change in the truth alone is not claimed") {
  Rig rig{"defaults: {windows: [5000]}"};
  Dice dice{1};
  send(rig, dice, 5000, labelled);
  const double normal = rig.get("recall");
  send(rig, dice, 5000, labelled, 0, 2);
  CHECK(rig.get("recall") < normal - 0.1);
  CHECK(std::abs(rig.get("estimated_recall") - normal) < 0.02);
  CHECK(rig.get("recall_drop_explained_ratio") < 0.2);
  CHECK(rig.get("score_psi") < 0.02);

  send(rig, dice, 5000, unlabelled, -2);
  const double estimated = rig.get("estimated_recall");
  CHECK(estimated < normal - 0.2);
  CHECK(rig.get("score_psi") > 0.25);
  send(rig, dice, 5000, labelled, -2);
  CHECK(std::abs(rig.get("recall") - estimated) < 0.05);
  CHECK(rig.get("recall_drop_explained_ratio") > 0.8);
}

TEST_CASE("no reference is learned from flagged cases alone, or from defaults") {
  Dice dice{1};
  Rig flagged_only;
  send(flagged_only, dice, 20'000,
       [](const Example& one) { return one.predicted == 1 ? labelled(one) : unlabelled(one); });
  CHECK(std::isnan(flagged_only.get("estimated_recall")));
  Rig defaults{"defaults: {settle: 0, default_actual: 0}"};
  send(defaults, dice, 20'000, labelled);
  CHECK(std::isnan(defaults.get("estimated_recall")));
}

void check_coverage(std::string_view name, const Average& covered, double most = 0.97) {
  const double share = covered.value().value_or(0);
  MESSAGE(fmt::format("{}: covered {:.3f}", name, share));
  CHECK(share >= 0.93);
  CHECK(share <= most);
}

double covers(const std::optional<Interval>& interval, Figure truth) {
  return interval && truth >= interval->lower && truth <= interval->upper ? 1 : 0;
}

/// How often the intervals of accuracy, precision, recall, F1 and AUC cover what the labels later show.
void check_estimates(std::span<const ClassId> classes, std::uint64_t runs, double most,
                     const std::function<Example(Dice&, bool shifted)>& draw_one) {
  const Task task = classes.size() == 2 ? Task::binary(1) : Task{};
  std::array<Average, 5> covered;
  for (std::uint64_t seed = 0; seed < runs; ++seed) {
    Dice dice{seed};
    Summary reference;
    Summary predictions;
    Summary examples;
    for (int index = 0; index < 5000; ++index) reference.add(draw_one(dice, false), Subject::examples);
    for (int index = 0; index < 2000; ++index) {
      const Example one = draw_one(dice, true);
      predictions.add(one, Subject::predictions);
      examples.add(one, Subject::examples);
    }
    const Estimates estimates =
        estimate({std::make_shared<Summary>(reference), Reference::Source::file}, predictions, classes, task);
    const Decisions realized{examples.overall.confusion, classes};
    Average auc;
    for (const ClassId id : task.is_binary() ? classes.last(1) : classes) auc.add(examples.ranking(id, task).auc());
    covered[0].add(covers(estimates.accuracy, realized.accuracy.value()));
    covered[1].add(covers(estimates.precision, realized.precision(task)));
    covered[2].add(covers(estimates.recall, realized.recall(task)));
    covered[3].add(covers(estimates.f1, realized.f1(task)));
    covered[4].add(covers(estimates.roc_auc, auc.value()));
  }
  std::size_t index = 0;
  for (const char* name : {"accuracy", "precision", "recall", "f1", "roc_auc"})
    check_coverage(fmt::format("{} classes, {}", classes.size(), name), covered.at(index++), most);
}

TEST_CASE("the estimates' intervals cover what the labels later show") {
  check_estimates(two_classes, 800, 0.97, [](Dice& dice, bool shifted) { return draw(dice, shifted ? -0.5 : 0); });
}

TEST_CASE("so do those of a model with more classes, which err on the wide side") {
  constexpr std::array<ClassId, 4> classes{0, 1, 2, 3};
  std::array<double, classes.size()> scores{};
  check_estimates(classes, 400, 0.995, [&](Dice& dice, bool shifted) {
    double total = 0;
    for (double& score : scores) total += score = std::exp((shifted ? 1.4 : 2) * dice.normal());
    for (double& score : scores) score /= total;
    Example one;
    one.scores = scores;
    one.predicted = static_cast<ClassId>(std::ranges::max_element(scores) - scores.begin());
    one.actual = 0;
    for (double left = dice.uniform() - scores[0]; left > 0 && one.actual < classes.back();)
      left -= scores.at(++one.actual);
    return one;
  });
}

Comparison compare_with_noisier(Dice& dice, int count) {
  Summary pairs;
  for (int index = 0; index < count; ++index) {
    Example one = draw(dice, 0);
    Example rival = one;
    rival.value = sigmoid(std::log(one.value / (1 - one.value)) + (2 * dice.normal()));
    one.rival = rival.value >= 0.5 ? 1 : 0;
    one.loss_difference = log_loss(one) - log_loss(rival);
    pairs.add(one, Subject::pairs);
  }
  return {pairs, two_classes, Task::binary(1)};
}

TEST_CASE("the paired intervals cover the true differences") {
  Dice dice{1};
  const Comparison truth = compare_with_noisier(dice, 2'000'000);
  std::array<Average, 3> covered;
  for (int run = 0; run < 1500; ++run) {
    const Comparison sample = compare_with_noisier(dice, 1000);
    covered[0].add(covers(sample.recall, truth.recall.value_or(Interval{}).value));
    covered[1].add(covers(sample.precision, truth.precision.value_or(Interval{}).value));
    covered[2].add(covers(sample.log_loss, truth.log_loss.value_or(Interval{}).value));
  }
  std::size_t index = 0;
  for (const char* name : {"paired recall", "paired precision", "paired log loss"})
    check_coverage(name, covered.at(index++));
}

TEST_CASE("a repeated or outdated line does not bring an old pair back into a count window") {
  Rig rig{"defaults: {windows: [1]}"};
  const std::string live = prediction(1, 0.2, R"(,"version":"live")");
  rig.send(live + prediction(1, 0.9, R"(,"version":"shadow")") + outcome(1, 1));
  rig.send(prediction(2, 0.9, R"(,"version":"live")") + prediction(2, 0.8, R"(,"version":"shadow")") + outcome(2, 1));
  for (const std::string& line :
       {live, prediction(1, 0.2, R"(,"version":"live","actual":1)"), outcome(1, 0, R"(,"time":1)")}) {
    CAPTURE(line);
    rig.send(line);
    CHECK(rig.get("paired_disagreement", {"live"}, 0, 1) == 0);
  }
}

TEST_CASE("a correction moves the paired difference") {
  Rig rig;
  rig.send(prediction(1, 0.2, R"(,"version":"live")") + prediction(1, 0.9, R"(,"version":"shadow")") + outcome(1, 0) +
           outcome(1, 1) + outcome(1, 1));
  CHECK(rig.get("paired_examples", {"live"}, 0, 1) == 1);
  CHECK(rig.get("paired_recall_difference", {"live"}, 0, 1) == 1);
}

}  // namespace
}  // namespace recalld
