#include "lib/report/figures.hpp"

#include "lib/base/text.hpp"

namespace recalld {
namespace {

constexpr std::array<std::string_view, 16> fpr_grid{"0",   "0.001", "0.005", "0.01", "0.02", "0.05", "0.1", "0.2",
                                                    "0.3", "0.4",   "0.5",   "0.6",  "0.7",  "0.8",  "0.9", "1"};
constexpr std::array<std::string_view, 12> recall_grid{"0.1", "0.2", "0.3", "0.4",  "0.5",  "0.6",
                                                       "0.7", "0.8", "0.9", "0.95", "0.99", "1"};

std::vector<double> values_of(std::span<const std::string_view> grid) {
  std::vector<double> values;
  for (const auto text : grid) values.push_back(parse_number(text).value_or(0));
  return values;
}

double weight_of(const Calibration& bins) {
  Sum weight;
  for (const auto& bin : bins) weight += bin.weight;
  return weight.value();
}

}  // namespace

double threshold_of(double score, const Schema& schema) {
  const ScoreType type = schema.settings->score_type;
  return type == ScoreType::raw ? score : std::clamp(to_probability(score, type), 0.0, 1.0);
}

const Calibration& calibration_of(const Summary& examples, const Schema& schema) {
  return schema.binary() && !schema.scores_lapsed && weight_of(examples.positive_calibration) > 0
             ? examples.positive_calibration
             : examples.top_calibration;
}

Figures Figures::of(const Schema& schema, const VersionView& version, const VersionView::Window& window,
                    const Summary& examples) {
  const auto pairs = window.pairs ? std::optional{window.pairs->summary()} : std::nullopt;
  return {schema,
          examples,
          window.predictions.summary(version.baselines.reference != nullptr),
          version.baselines,
          pairs ? &*pairs : nullptr,
          version.against};
}

Figures::Figures(const Schema& schema, const Summary& examples, const Summary& predictions, const Baselines& baselines,
                 const Summary* pairs, std::string_view against)
    : schema_(&schema) {
  samples_.reserve(128);
  const Confusion& confusion = examples.overall.confusion;
  const auto decisions = Decisions::of(confusion, schema.classes, schema.task);
  put("window_examples", static_cast<double>(decisions.examples));
  put("window_predictions", static_cast<double>(predictions.overall.confusion.total().examples));
  const bool decides = !baselines.drop_tests.empty();
  if (decides) add_confusion("confusion", confusion, {}, 0);
  add_decisions(decisions);
  add_classes({confusion, schema.classes});
  add_losses(examples);

  const Ranking ranking = schema.binary() && !schema.scores_lapsed ? Ranking{examples.overall.histogram} : Ranking{};
  const bool scores_each_class = !schema.binary() || !examples.class_histograms.empty();
  if (schema.binary()) add_binary_ranking(ranking, decisions, !scores_each_class);
  if (scores_each_class) add_class_rankings(examples);
  for (std::size_t id = 0; id < examples.segments.size(); ++id) {
    const auto [name, value] = segment_parts(schema.segments.at(id));
    add_segment(examples.segments[id], {name, value});
  }
  add_traffic(predictions, baselines.reference ? &baselines.reference->summary() : nullptr);
  add_estimates(predictions, baselines, decisions);
  add_remedy(ranking, baselines);
  add_costs(confusion, ranking);
  if (pairs != nullptr) add_pairs(*pairs, against);
}

Figure Figures::get(GaugeId gauge, const LabelValues& labels, std::size_t bound) const {
  const auto found = std::ranges::find_if(samples_, [&](const Sample& sample) {
    return sample.gauge == gauge.index && sample.bound == bound && sample.labels == labels;
  });
  return found == samples_.end() ? std::nullopt : Figure{found->value};
}

void Figures::put(GaugeId gauge, Figure value, const LabelValues& labels) {
  if (value && std::isfinite(*value)) samples_.push_back({gauge.index, 0, labels, *value + 0.0});
}

void Figures::put_interval(GaugeId gauge, const std::optional<Interval>& interval, const LabelValues& labels) {
  if (!interval || !std::isfinite(interval->value + interval->lower + interval->upper)) return;
  std::size_t bound = 0;
  for (const double value : {interval->value, interval->lower, interval->upper})
    samples_.push_back({gauge.index, bound++, labels, value});
}

void Figures::add_confusion(GaugeId gauge, const Confusion& confusion, LabelValues labels, std::size_t at) {
  const auto& classes = schema_->classes;
  std::vector<std::pair<double, Confusion::Place>> cells;
  confusion.for_each([&](Confusion::Place place, const Confusion::Cell& cell) {
    if (place.predicted != no_class) cells.emplace_back(cell.weight.value(), place);
  });
  const auto put_cell = [&](ClassId actual, ClassId predicted, double weight) {
    labels[at] = schema_->name_of(actual);
    labels[at + 1] = schema_->name_of(predicted);
    put(gauge, weight, labels);
  };
  if (classes.size() > most_classes_in_full) {
    const auto kept = static_cast<std::ptrdiff_t>(std::min(cells.size(), most_classes_in_full * most_classes_in_full));
    std::ranges::partial_sort(cells, cells.begin() + kept, std::greater{});
    for (const auto& [weight, place] : std::span{cells.begin(), cells.begin() + kept})
      put_cell(place.actual, place.predicted, weight);
    return;
  }
  for (const ClassId actual : classes) {
    for (const ClassId predicted : classes) {
      const auto cell =
          std::ranges::find(cells, Confusion::Place{actual, predicted}, &std::pair<double, Confusion::Place>::second);
      put_cell(actual, predicted, cell == cells.end() ? 0 : cell->first);
    }
  }
}

void Figures::add_decisions(const Decisions& decisions) {
  const Task task = schema_->task;
  put_interval("accuracy", decisions.accuracy.interval());
  put("majority_accuracy", decisions.majority_accuracy());
  put("balanced_accuracy", decisions.recall({}));
  if (schema_->binary()) {
    put_interval("precision", decisions[task.positive].precision.interval());
    put_interval("recall", decisions[task.positive].recall.interval());
    put_interval("specificity", decisions[task.positive].specificity.interval());
  } else {
    put("precision", decisions.precision(task));
    put("recall", decisions.recall(task));
    put("specificity", decisions.headline(task, [](const auto& one) { return one.specificity.value(); }));
  }
  put("false_positive_rate", decisions.headline(task, [](const auto& one) { return one.false_positive_rate(); }));
  put("f1", decisions.f1(task));
  put("mcc", decisions.mcc());
  put("kappa", decisions.kappa());
}

void Figures::add_classes(const Decisions& decisions) {
  Average precision;
  Average f1;
  for (const auto& one : decisions.by_class) {
    const LabelValues labels{schema_->name_of(one.id)};
    put("class_support", one.support, labels);
    put("class_precision", one.precision.value(), labels);
    put_interval("class_recall", one.recall.interval(), labels);
    put("class_specificity", one.specificity.value(), labels);
    put("class_f1", one.f1(), labels);
    precision.add(one.precision.value(), one.recall.whole);
    f1.add(one.f1(), one.recall.whole);
  }
  put("weighted_precision", precision.value());
  put("weighted_f1", f1.value());
}

void Figures::add_losses(const Summary& examples) {
  // A model that sends confidences has losses only for as long as it looks binary.
  if ((schema_->binary() && !schema_->scores_lapsed) || !examples.class_histograms.empty()) {
    put("log_loss", ratio(examples.overall.log_loss.value(), examples.overall.scored.value()));
    put("brier_score", ratio(examples.brier.value(), examples.overall.scored.value()));
  }
  const Calibration& bins = calibration_of(examples, *schema_);
  double gap = 0;
  for (const auto& bin : bins) gap += std::abs((bin.probability - bin.hits).value());
  put("calibration_error", ratio(gap, weight_of(bins)));
}

void Figures::add_binary_ranking(const Ranking& ranking, const Decisions& decisions, bool with_classes) {
  const ClassDecisions& positive = decisions[schema_->task.positive];
  put_interval("roc_auc", ranking.auc_interval(positive.support_size, positive.rest_size));
  put("roc_auc_max_error", ranking.auc_max_error());
  const Figure average_precision = ranking.average_precision();
  put("average_precision", average_precision);
  put("ks", ranking.ks());
  const Figure auc = ranking.auc();
  for (const ClassId id : schema_->classes) {
    // The same scores rank the negative class only if there is just one.
    if (!with_classes || (id != positive.id && schema_->classes.size() > 2)) continue;
    put("class_roc_auc", auc, {schema_->name_of(id)});
    put("class_average_precision", id == positive.id ? average_precision : ranking.negative_average_precision(),
        {schema_->name_of(id)});
  }
  if (!ranking.has_both()) return;
  static const std::vector<double> rates = values_of(fpr_grid);
  static const std::vector<double> recalls = values_of(recall_grid);
  const auto heights = ranking.recalls_at(rates);
  for (std::size_t index = 0; index < heights.size(); ++index) put("roc_curve", heights[index], {fpr_grid[index]});
  const auto points = ranking.points_for(recalls);
  for (std::size_t index = 0; index < points.size(); ++index) {
    put("pr_curve", points[index].precision(), {recall_grid[index]});
    put("threshold_for_recall", threshold_of(points[index].threshold, *schema_), {recall_grid[index]});
  }
}

void Figures::add_class_rankings(const Summary& examples) {
  Average auc;
  Average error;
  Average average_precision;
  Average ks;
  for (const ClassId id : schema_->classes) {
    const Ranking ranking = examples.ranking(id, {});
    const Figure area = ranking.auc();
    const Figure precision = ranking.average_precision();
    put("class_roc_auc", area, {schema_->name_of(id)});
    put("class_average_precision", precision, {schema_->name_of(id)});
    auc.add(area);
    error.add(ranking.auc_max_error());
    average_precision.add(precision);
    ks.add(ranking.ks());
  }
  if (schema_->binary()) return;
  put("roc_auc", auc.value());
  put("roc_auc_max_error", error.value());
  put("average_precision", average_precision.value());
  put("ks", ks.value());
}

void Figures::add_segment(const Tally& tally, const LabelValues& labels) {
  const Task task = schema_->task;
  const auto decisions = Decisions::of(tally.confusion, schema_->classes, task);
  if (decisions.examples == 0) return;
  put("segment_window_examples", static_cast<double>(decisions.examples), labels);
  put_interval("segment_accuracy", decisions.accuracy.interval(), labels);
  put("segment_precision", decisions.precision(task), labels);
  put("segment_f1", decisions.f1(task), labels);
  const Share caught = decisions.caught(task);
  if (decisions.accuracy.whole > 0) put("segment_misses", caught.whole - caught.part, labels);
  if (!schema_->binary()) {
    put("segment_recall", decisions.recall(task), labels);
    return;
  }
  if (decisions.accuracy.whole > 0) add_confusion("segment_confusion", tally.confusion, labels, 2);
  put_interval("segment_recall", caught.interval(), labels);
  put("segment_false_positive_rate", decisions[task.positive].false_positive_rate(), labels);
  if (schema_->scores_lapsed) return;
  put("segment_roc_auc", Ranking{tally.histogram}.auc(), labels);
  put("segment_log_loss", ratio(tally.log_loss.value(), tally.scored.value()), labels);
}

}  // namespace recalld
