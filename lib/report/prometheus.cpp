#include "lib/report/prometheus.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <bitset>

#include "lib/base/text.hpp"
#include "lib/evaluate/segments.hpp"
#include "lib/report/figures.hpp"

namespace recalld {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;
using Labels = std::vector<ClientMetric::Label>;

Labels with(const Labels& labels, std::initializer_list<std::pair<std::string_view, std::string_view>> more) {
  Labels all;
  all.reserve(labels.size() + static_cast<std::size_t>(std::ranges::count_if(
                                  more, [](const auto& label) { return !label.second.empty(); })));
  all = labels;
  for (const auto& [name, value] : more) {
    // To Prometheus an empty label is no label.
    if (!value.empty()) all.push_back({std::string{name}, std::string{value}});
  }
  return all;
}

std::string text_of(MetricFamily family) {
  if (family.metric.empty()) return "";
  std::vector<MetricFamily> one;
  one.push_back(std::move(family));
  return prometheus::TextSerializer{}.Serialize(one);
}

Labels labels_of(const Schema& schema, const VersionView& version) {
  return with({}, {{"model", schema.model}, {"version", version.name}});
}

/// The gauges of every window, which are most of a scrape.
class WindowFamilies {
 public:
  static constexpr std::size_t count = gauges.size() * bound_suffixes.size();

  WindowFamilies(const View& view, const ForEach& for_each) {
    for (const ModelView& model : view.models) {
      for (const VersionView& version : model.versions) {
        for (const auto& window : version.windows) windows_.push_back({model.schema.get(), &version, &window});
      }
    }
    for_each(windows_.size(), [this](std::size_t index) {
      auto& [schema, version, window, labels, samples] = windows_[index];
      labels = with(labels_of(*schema, *version), {{"window", window->examples.spec.name}});
      samples = Figures::of(*schema, *version, *window, window->examples.summary()).samples();
    });
    for (const Window& window : windows_) {
      for (const Sample& sample : window.samples)
        members_[(sample.gauge * bound_suffixes.size()) + sample.bound].emplace_back(&window.labels, &sample);
    }
  }

  [[nodiscard]] MetricFamily family(std::size_t index) const {
    const Gauge& gauge = gauges[index / bound_suffixes.size()];
    const std::string name = "classifier_" + std::string{gauge.name};
    const auto suffix = bound_suffixes[index % bound_suffixes.size()];
    MetricFamily family{name + std::string{suffix},
                        suffix.empty() ? std::string{gauge.help} : "An end of the 95% interval of " + name + ".",
                        MetricType::Gauge,
                        {}};
    family.metric.reserve(members_[index].size());
    for (const auto& [labels, sample] : members_[index]) {
      const auto& names = gauge.labels;
      const auto& values = sample->labels;
      ClientMetric& metric = family.metric.emplace_back();
      metric.label =
          with(*labels, {{names[0], values[0]}, {names[1], values[1]}, {names[2], values[2]}, {names[3], values[3]}});
      metric.gauge.value = sample->value;
    }
    return family;
  }

 private:
  struct Window {
    const Schema* schema;
    const VersionView* version;
    const VersionView::Window* view;
    Labels labels;
    std::vector<Sample> samples;
  };

  std::vector<Window> windows_;
  std::array<std::vector<std::pair<const Labels*, const Sample*>>, count> members_;
};

/// All other series, by name.
class Families {
 public:
  template <class Number> void add(std::string_view name, std::string_view help, Labels labels, Number value) {
    ClientMetric& metric =
        start(name, help, name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge, std::move(labels));
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }

  ClientMetric& start(std::string_view name, std::string_view help, MetricType type, Labels labels) {
    const auto [entry, is_new] = places_.try_emplace(name, families_.size());
    if (is_new) families_.push_back({std::string{name}, std::string{help}, type, {}});
    ClientMetric& metric = families_[entry->second].metric.emplace_back();
    metric.label = std::move(labels);
    return metric;
  }

  std::vector<MetricFamily> take() && { return std::move(families_); }

 private:
  std::vector<MetricFamily> families_;
  std::map<std::string_view, std::size_t> places_;
};

/// With many classes, the wrong decisions for each are summed under `__other__`: a counter's cell can never be left
/// out.
void add_cells(Families& families, std::string_view name, std::string_view help, const Labels& labels,
               const Schema& schema, const Confusion& confusion) {
  const bool in_full = schema.classes.size() <= most_classes_in_full;
  std::map<std::pair<ClassId, ClassId>, Sum> cells;
  std::bitset<no_class + 1> listed;
  for (const ClassId actual : schema.classes) {
    listed[actual] = true;
    for (const ClassId predicted : in_full ? std::span{schema.classes} : std::span<const ClassId>{})
      cells[{actual, predicted}];
  }
  confusion.for_each([&](Confusion::Place place, const Confusion::Cell& cell) {
    if (listed.test(place.actual) && listed.test(place.predicted))
      cells[{place.actual, in_full || place.actual == place.predicted ? place.predicted : no_class}] += cell.weight;
  });
  for (const auto& [place, weight] : cells) {
    const auto predicted = place.second == no_class ? Segments::overflow : schema.name_of(place.second);
    families.add(name, help, with(labels, {{"actual", schema.name_of(place.first)}, {"predicted", predicted}}),
                 weight.value());
  }
}

void add_drop_test(Families& families, const Labels& labels, const DropTestView& view) {
  const DropTest& test = view.test;
  families.add("classifier_recall_drop", "1 while the drop test is raised.", labels, test.raised());
  families.add("classifier_recall_drops_total", "Times that the drop test was raised.", labels, test.drops());
  if (view.baseline)
    families.add("classifier_recall_baseline", "The recall that the drop test takes as normal.", labels,
                 *view.baseline);
  if (!test.raised()) return;
  families.add("classifier_recall_since_drop", "Recall since the drop began.", labels, test.recall_since().value_or(0));
  if (test.since() == no_time) return;
  families.add("classifier_recall_drop_start_timestamp_seconds", "When the drop began, by the time of its predictions.",
               labels, to_seconds(test.since()));
}

void add_version(Families& families, const Schema& schema, const VersionView& version) {
  const Labels labels = labels_of(schema, version);
  for (const auto& test : version.baselines.drop_tests)
    add_drop_test(families, with(labels, {{"class", schema.name_of(test.id)}}), test);

  const Counters& counters = *version.counters;
  if (counters.predictions.empty()) return;
  for (const ClassId id : schema.classes) {
    families.add("classifier_predictions_total", "Predictions, labelled or not.",
                 with(labels, {{"predicted", schema.name_of(id)}}),
                 id < counters.predictions.size() ? counters.predictions[id] : 0);
  }
  add_cells(families, "classifier_examples_total", "Weight of the examples counted.", labels, schema,
            counters.examples);
  add_cells(families, "classifier_retractions_total", "Weight of the examples taken back by corrections.", labels,
            schema, counters.retractions);
}

void add_label_delay(Families& families, const Labels& labels, const JoinCounts& join) {
  auto& histogram =
      families
          .start("recalld_label_delay_seconds", "Time from a prediction to its label.", MetricType::Histogram, labels)
          .histogram;
  histogram.sample_sum = join.delay_seconds;
  for (std::size_t index = 0; index < join.delays.size(); ++index) {
    histogram.sample_count += join.delays[index];
    const bool bounded = index < JoinCounts::delay_bounds.size();
    histogram.bucket.push_back({histogram.sample_count, bounded ? to_seconds(JoinCounts::delay_bounds[index])
                                                                : std::numeric_limits<double>::infinity()});
  }
}

void add_intake(Families& families, const Labels& labels, const IntakeView& intake) {
  for (std::size_t kind = 0; kind < event_kind_names.size(); ++kind) {
    const Labels kind_labels = with(labels, {{"kind", event_kind_names[kind]}});
    families.add("recalld_events_total", "Lines accepted, with duplicates and those shed.", kind_labels,
                 intake.events[kind]);
    if (intake.last_event[kind] == no_time) continue;
    families.add("recalld_last_event_timestamp_seconds", "When the last line of a kind arrived.", kind_labels,
                 to_seconds(intake.last_event[kind]));
  }
  for (const auto& [side, count] :
       {std::pair{"prediction", intake.join.waiting_predictions}, {"outcome", intake.join.waiting_outcomes}}) {
    families.add("recalld_join_waiting", "Events that wait for their other half.", with(labels, {{"side", side}}),
                 count);
  }
  for (std::size_t result = 0; result < join_result_names.size(); ++result) {
    families.add("recalld_join_results_total", "What became of events in the join.",
                 with(labels, {{"result", join_result_names[result]}}), intake.join.results[result]);
  }
  families.add("recalld_join_sample_ratio", "Share of new ids that the join keeps: 1 unless it is full.", labels,
               intake.sample_ratio);
  families.add("recalld_drop_test_armed", "1 once labels have come at like rates for each decision.", labels,
               intake.armed);
  families.add("recalld_drop_test_holdback_seconds", "How long the drop test waits for a missing label.", labels,
               to_seconds(intake.holdback));
  add_label_delay(families, labels, intake.join);
}

void add_pipeline(Families& families, const View& view) {
  auto rejected = view.rejected;
  for (std::size_t reason = 0; reason < reason_names.size(); ++reason)
    rejected.try_emplace({"", static_cast<Reason>(reason)}, 0);
  for (const auto& [key, count] : rejected) {
    families.add("recalld_rejected_events_total", "Lines rejected.",
                 with({}, {{"model", key.first}, {"reason", name_of(key.second)}}), count);
  }
  for (const auto& [source, count] : view.lost) {
    families.add("recalld_lost_messages_total", "Lines that a producer numbered and that never arrived.",
                 {{"source", source}}, count);
  }
  families.add("recalld_join_memory_bytes", "Memory that the join holds.", {}, view.join_bytes);
  families.add("recalld_join_memory_limit_bytes", "The setting limits.join_memory.", {}, view.join_limit);
  for (const ShardView& shard : view.shards) {
    families.add("recalld_shard_stale", "1 while a shard's summaries have stopped.", {{"shard", shard.name}},
                 shard.stale);
    if (!shard.last_summary) continue;
    families.add("recalld_shard_last_summary_timestamp_seconds", "When a shard made its latest summary.",
                 {{"shard", shard.name}}, to_seconds(*shard.last_summary));
  }
}

}  // namespace

std::string render_prometheus(const View& view, const std::vector<ProcessSample>& process, const ForEach& for_each) {
  Families families;
  for (const ModelView& model : view.models) {
    for (const VersionView& version : model.versions) add_version(families, *model.schema, version);
    for (const Finding& finding : model.findings) {
      families.add("recalld_finding", "1 while there is that reason to doubt the model's figures.",
                   {{"model", model.schema->model}, {"kind", finding.kind}}, 1);
    }
    if (model.intake) add_intake(families, {{"model", model.schema->model}}, *model.intake);
  }
  add_pipeline(families, view);
  for (const ProcessSample& sample : process) {
    Labels labels;
    for (const auto& [name, value] : sample.labels) labels.push_back({name, value});
    families.add(sample.name, sample.help, std::move(labels), sample.value);
  }
  const WindowFamilies windows{view, for_each};
  std::vector<MetricFamily> others = std::move(families).take();
  std::vector<std::string> texts(WindowFamilies::count + others.size());
  for_each(texts.size(), [&](std::size_t index) {
    texts[index] = text_of(index < WindowFamilies::count ? windows.family(index)
                                                         : std::move(others[index - WindowFamilies::count]));
  });
  return joined(texts);
}

}  // namespace recalld
