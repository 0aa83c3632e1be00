// The figures that go beyond a window's own examples: drift, estimates, remedies, costs and comparisons.

#include "lib/report/figures.hpp"
#include "lib/stats/estimate.hpp"
#include "lib/stats/paired.hpp"

namespace recalld {
namespace {

Figure traffic_share(const Summary& summary, std::size_t segment, double total) {
  return ratio(segment < summary.segments.size() ? summary.segments[segment].confusion.total().weight.value() : 0,
               total);
}

const DropTestView* raised_test(const Baselines& baselines) {
  const auto found =
      std::ranges::find_if(baselines.drop_tests, [](const DropTestView& one) { return one.test.raised(); });
  return found == baselines.drop_tests.end() ? nullptr : &*found;
}

}  // namespace

void Figures::add_traffic(const Summary& predictions, const Summary* normal) {
  const double total = predictions.overall.confusion.total().weight.value();
  const double normal_total = normal != nullptr ? normal->overall.confusion.total().weight.value() : 0;
  for (std::size_t id = 0; id < schema_->segments.size(); ++id) {
    const auto [name, value] = segment_parts(schema_->segments.at(id));
    const Figure share = traffic_share(predictions, id, total);
    const double before = normal != nullptr ? traffic_share(*normal, id, normal_total).value_or(0) : 0;
    if (!share || (*share == 0 && before == 0)) continue;
    put("segment_traffic_share", share, {name, value});
    if (normal != nullptr && !normal->segments.empty()) put("segment_traffic_drift", *share - before, {name, value});
  }
}

void Figures::add_estimates(const Summary& predictions, const Baselines& baselines, const Decisions& decisions) {
  if (!baselines.reference || (schema_->binary() && schema_->scores_lapsed)) return;
  const Estimates estimates = estimate(*baselines.reference, predictions, schema_->classes, schema_->task);
  put("score_psi", estimates.score_psi);
  if (!baselines.reference->labelled()) return;
  put_interval("estimated_accuracy", estimates.accuracy);
  put_interval("estimated_precision", estimates.precision);
  put_interval("estimated_recall", estimates.recall);
  put_interval("estimated_f1", estimates.f1);
  put_interval("estimated_roc_auc", estimates.roc_auc);

  const Figure normal = Decisions::of(baselines.reference->summary().overall.confusion, schema_->classes, schema_->task)
                            .recall(schema_->task);
  if (!estimates.recall || !normal) return;
  const Interval& recall = *estimates.recall;
  put_interval("estimated_recall_change",
               Interval{recall.value - *normal, recall.lower - *normal, recall.upper - *normal});
  const Figure realized = decisions.recall(schema_->task);
  if (raised_test(baselines) == nullptr || !realized) return;
  if (const Figure explained = ratio(*normal - recall.value, *normal - *realized))
    put("recall_drop_explained_ratio", std::clamp(*explained, 0.0, 1.0));
}

void Figures::add_remedy(const Ranking& ranking, const Baselines& baselines) {
  const DropTestView* raised = raised_test(baselines);
  if (raised == nullptr || !raised->baseline || ranking.positives <= 0) return;
  const OperatingPoint point = ranking.points_for(std::array{*raised->baseline}).front();
  put("restoring_threshold", threshold_of(point.threshold, *schema_));
  put("restoring_precision", point.precision());
}

void Figures::add_costs(const Confusion& confusion, const Ranking& ranking) {
  const Costs& costs = schema_->settings->costs;
  if (costs.empty()) return;
  const auto cost = [&](ClassId actual, ClassId predicted) {
    const auto row = costs.find(std::string{schema_->name_of(actual)});
    if (row == costs.end()) return 0.0;
    const auto cell = row->second.find(std::string{schema_->name_of(predicted)});
    return cell == row->second.end() ? 0.0 : cell->second;
  };
  Average mean;
  confusion.for_each([&](Confusion::Place place, const Confusion::Cell& cell) {
    if (place.predicted != no_class) mean.add(cost(place.actual, place.predicted), cell.weight.value());
  });
  put("cost_per_example", mean.value());
  if (ranking.slices.empty() || schema_->classes.size() != 2) return;

  const ClassId positive = schema_->task.positive;
  const ClassId negative = schema_->classes[schema_->classes[0] == positive ? 1 : 0];
  const double per_hit = cost(positive, positive) - cost(positive, negative);
  const double per_false_alarm = cost(negative, positive) - cost(negative, negative);
  double total = (ranking.positives * cost(positive, negative)) + (ranking.negatives * cost(negative, negative));
  double least = total;
  double threshold = std::nextafter(ranking.slices.front().high, std::numeric_limits<double>::max());
  for (const Slice& slice : ranking.slices) {
    total += (slice.positives * per_hit) + (slice.negatives * per_false_alarm);
    if (total < least) threshold = slice.low;
    least = std::min(least, total);
  }
  put("cheapest_threshold", threshold_of(threshold, *schema_));
  put("cheapest_cost_per_example", least / (ranking.positives + ranking.negatives));
}

void Figures::add_pairs(const Summary& pairs, std::string_view against) {
  const Comparison comparison{pairs, schema_->classes, schema_->task};
  if (comparison.examples == 0) return;
  put("paired_examples", static_cast<double>(comparison.examples), {against});
  put("paired_disagreement", comparison.disagreement, {against});
  put_interval("paired_recall_difference", comparison.recall, {against});
  put_interval("paired_precision_difference", comparison.precision, {against});
  put_interval("paired_log_loss_difference", comparison.log_loss, {against});
}

}  // namespace recalld
