#include "lib/report/json.hpp"

#include <nlohmann/json.hpp>
#include <numeric>

#include "lib/base/text.hpp"

namespace recalld {
namespace {

using Json = nlohmann::json;

constexpr std::size_t curve_points = 250;
constexpr std::size_t score_bins = 40;

Json or_null(Figure figure) { return figure ? Json(*figure) : Json(); }
Json seconds(Instant time) { return time == no_time ? Json() : Json(to_seconds(time)); }

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// Points evenly spaced along the ROC curve, and closer at its start, where precision moves.
Json points_of(const Ranking& ranking, const Schema& schema) {
  Json points = Json::array();
  double next = 0;
  ranking.descend([&](const Slice& slice, double hits, double false_alarms) {
    hits += slice.positives;
    false_alarms += slice.negatives;
    const double way =
        ratio(hits, ranking.positives).value_or(0) + std::sqrt(ratio(false_alarms, ranking.negatives).value_or(0));
    if (way < next && &slice != &ranking.slices.back()) return;
    next = way + (2.0 / curve_points);
    points.push_back({schema.binary() ? threshold_of(slice.low, schema) : slice.low, hits, false_alarms});
  });
  return points;
}

Json score_bins_of(const Ranking& ranking, const Schema& schema) {
  const ScoreType type = schema.settings->score_type;
  const double low = type == ScoreType::raw ? ranking.slices.back().low : 0;
  const double high = type == ScoreType::raw ? ranking.slices.front().high : 1;
  const auto edge = [&](std::size_t index) { return std::lerp(low, high, static_cast<double>(index) / score_bins); };
  std::vector<double> edges;
  for (std::size_t index = 1; index < score_bins; ++index) {
    edges.push_back(type == ScoreType::logit && schema.binary() ? std::log(edge(index) / (1 - edge(index)))
                                                                : edge(index));
  }
  Json bins = Json::array();
  for (const Slice& part : ranking.between(edges)) {
    bins.push_back({{"low", edge(bins.size())},
                    {"high", edge(bins.size() + 1)},
                    {"positives", part.positives},
                    {"negatives", part.negatives}});
  }
  return bins;
}

void add_charts(Json& out, const Schema& schema, const Summary& examples, const std::vector<TimelinePoint>& timeline) {
  for (const ClassId id : schema.classes) {
    if (!schema.task.covers(id) || schema.scores_lapsed || out["curves"].size() == most_classes_in_full) continue;
    const Ranking ranking = examples.ranking(id, schema.task);
    if (ranking.slices.empty()) continue;
    out["curves"].push_back({{"class", schema.name_of(id)},
                             {"positives", ranking.positives},
                             {"negatives", ranking.negatives},
                             {"points", points_of(ranking, schema)},
                             {"scores", score_bins_of(ranking, schema)}});
  }
  for (const auto& bin : calibration_of(examples, schema)) {
    const double weight = bin.weight.value();
    if (weight > 0)
      out["calibration"].push_back(
          {{"score", bin.probability.value() / weight}, {"frequency", bin.hits.value() / weight}, {"weight", weight}});
  }
  for (const TimelinePoint& point : timeline) {
    const auto recall = point.recall.interval();
    if (!recall) continue;
    out["timeline"].push_back({{"time", seconds(point.time)},
                               {"position", point.position > 0 ? Json(point.position) : Json()},
                               {"recall", recall->value},
                               {"lower", recall->lower},
                               {"upper", recall->upper},
                               {"positives", point.recall.whole}});
  }
}

/// Files each labelled sample under its class, segment, cell, rival or grid point.
void add_labelled(Json& out, const Figures& figures) {
  std::map<std::pair<std::string_view, LabelValues>, std::size_t> places;
  const auto entry = [&](const char* list, const Sample& sample) -> Json& {
    const auto [place, is_new] = places.try_emplace({list, {sample.labels[0], sample.labels[1]}}, out[list].size());
    Json& item = out[list][place->second];
    const auto& names = gauges[sample.gauge].labels;
    for (std::size_t index = 0; is_new && index < 2 && !names[index].empty(); ++index)
      item[std::string{names[index]}] = sample.labels[index];
    return item;
  };
  for (const Sample& sample : figures.samples()) {
    const auto& labels = gauges[sample.gauge].labels;
    if (labels[0].empty()) continue;
    const std::string name = sample.name();
    const std::string rest = name.substr(name.find('_') + 1);
    if (name == "confusion") {
      entry("confusion", sample)["weight"] = sample.value;
    } else if (name == "segment_confusion") {
      entry("segments", sample)["confusion"].push_back(
          {{"actual", sample.labels[2]}, {"predicted", sample.labels[3]}, {"weight", sample.value}});
    } else if (labels[0] == "class" || labels[0] == "segment") {
      entry(labels[0] == "class" ? "classes" : "segments", sample)["figures"][rest] = sample.value;
    } else if (labels[0] == "against") {
      out["paired"]["against"] = sample.labels[0];
      out["paired"]["figures"][rest] = sample.value;
    } else {
      out[name][std::string{sample.labels[0]}] = sample.value;
    }
  }
}

Json window_json(const Schema& schema, const VersionView& version, const VersionView::Window& window, bool brief) {
  const Summary examples = window.examples.summary();
  const Figures figures = Figures::of(schema, version, window, examples);
  Json out{{"name", window.examples.spec.name}};
  for (const Sample& sample : figures.samples()) {
    if (gauges[sample.gauge].labels[0].empty()) out["figures"][sample.name()] = sample.value;
  }
  if (brief) return out;
  for (const char* list : {"classes", "confusion", "segments", "curves", "calibration", "timeline"})
    out[list] = Json::array();
  out["paired"] = nullptr;
  add_labelled(out, figures);
  const auto steps = window.examples.timeline(schema.task);
  add_charts(out, schema, examples, steps.size() > 1 || figures.get("window_examples") == 0 ? steps : version.timeline);
  return out;
}

Json version_json(const Schema& schema, const VersionView& version, bool brief) {
  const Baselines& baselines = version.baselines;
  const Reference* reference = baselines.labelled_reference();
  const char* source = reference != nullptr && reference->source() == Reference::Source::learned ? "learned" : "file";
  Json out{{"name", version.name},
           {"reference", {{"source", reference != nullptr ? source : "none"}, {"reason", baselines.reason}}}};
  for (const char* list : {"drop_tests", "drops", "missed", "windows"}) out[list] = Json::array();
  for (const auto& [id, test, baseline] : baselines.drop_tests) {
    out["drop_tests"].push_back({{"class", schema.name_of(id)},
                                 {"raised", test.raised()},
                                 {"baseline", or_null(baseline)},
                                 {"since", seconds(test.raised() ? test.since() : no_time)},
                                 {"recall_since", or_null(test.raised() ? test.recall_since() : std::nullopt)}});
  }
  for (const Drop& drop : version.drops) {
    out["drops"].push_back({{"class", schema.name_of(drop.id)},
                            {"start", seconds(drop.start)},
                            {"end", seconds(drop.end)},
                            {"start_position", drop.start_position},
                            {"end_position", drop.end_position ? Json(*drop.end_position) : Json()}});
  }
  for (const auto& [id, time, example] : brief ? std::span<const Miss>{} : std::span{version.missed}) {
    out["missed"].push_back({{"id", id},
                             {"time", seconds(time)},
                             {"actual", schema.name_of(example.actual)},
                             {"predicted", schema.name_of(example.predicted)},
                             {"score", example.has_score() ? Json(threshold_of(example.score(), schema)) : Json()}});
  }
  for (const auto& window : version.windows) out["windows"].push_back(window_json(schema, version, window, brief));
  return out;
}

void add_intake(Json& out, const IntakeView& intake) {
  for (std::size_t kind = 0; kind < event_kind_names.size(); ++kind) {
    out["events"][std::string{event_kind_names[kind]}] = intake.events[kind];
    out["last_event"][std::string{event_kind_names[kind]}] = seconds(intake.last_event[kind]);
  }
  const JoinCounts& join = intake.join;
  const double delays = std::accumulate(join.delays.begin(), join.delays.end(), 0.0);
  out["join"] = {{"waiting_predictions", join.waiting_predictions},
                 {"waiting_outcomes", join.waiting_outcomes},
                 {"sample_ratio", intake.sample_ratio},
                 {"armed", intake.armed},
                 {"holdback_seconds", to_seconds(intake.holdback)},
                 {"mean_label_delay_seconds", or_null(ratio(join.delay_seconds, delays))}};
  for (std::size_t result = 0; result < join.results.size(); ++result)
    out["join"]["results"][std::string{join_result_names[result]}] = join.results[result];
}

Json model_json(const ModelView& model, bool brief) {
  const Schema& schema = *model.schema;
  Json out{{"name", schema.model},
           {"classes", Json::array()},
           {"positive", schema.binary() ? Json(schema.name_of(schema.task.positive)) : Json()},
           {"score_type", score_type_names.at(static_cast<std::size_t>(schema.settings->score_type))},
           {"threshold", or_null(schema.settings->effective_threshold())},
           {"findings", Json::array()},
           {"versions", Json::array()}};
  for (const auto& [kind, message] : model.findings) out["findings"].push_back({{"kind", kind}, {"message", message}});
  for (const ClassId id : schema.classes) out["classes"].push_back(schema.name_of(id));
  add_intake(out, model.intake.value_or(IntakeView{}));
  for (const VersionView& version : model.versions) out["versions"].push_back(version_json(schema, version, brief));
  return out;
}

Json rejection_json(const Rejection& rejection) {
  return {{"line", rejection.line}, {"reason", name_of(rejection.reason)}, {"message", rejection.message}};
}

Json rejections_json(const View& view) {
  std::map<std::string, std::uint64_t> by_reason;
  std::uint64_t total = 0;
  for (const auto& [key, count] : view.rejected) {
    by_reason[std::string{name_of(key.second)}] += count;
    total += count;
  }
  Json recent = Json::array();
  for (const auto& [time, origin, rejection] : view.recent_rejections) {
    recent.push_back(rejection_json(rejection));
    recent.back().update({{"time", seconds(time)}, {"origin", origin}, {"model", rejection.model}});
  }
  return {{"total", total}, {"by_reason", by_reason}, {"recent", recent}};
}

Json period_json(const PeriodRow& row) {
  Json out{{"model", row.model},
           {"version", row.version},
           {"start", row.start},
           {"end", row.end},
           {"recall_drop", row.dropped}};
  for (const auto& [key, value] : row.values) out["figures"][Sample{key.first, key.second}.name()] = value;
  return out;
}

}  // namespace

std::string render_json(const View& view, const JsonContext& context, const ForEach& for_each) {
  std::uint64_t lost = 0;
  for (const auto& [source, count] : view.lost) lost += count;
  Json out{{"recalld", RECALLD_VERSION},
           {"now", to_seconds(view.now)},
           {"mode", context.mode},
           {"inputs", Json::array()},
           {"shards", Json::array()},
           {"problems", context.problems},
           {"join", {{"bytes", view.join_bytes}, {"limit_bytes", view.join_limit}}},
           {"rejections", rejections_json(view)},
           {"lost_messages", lost}};
  for (const auto& [kind, address] : context.inputs) out["inputs"].push_back({{"kind", kind}, {"address", address}});
  for (const ShardView& shard : view.shards) {
    out["shards"].push_back({{"shard", shard.name},
                             {"last_summary", seconds(shard.last_summary.value_or(no_time))},
                             {"stale", shard.stale}});
  }
  for (const PeriodRow& row : context.periods) out["periods"].push_back(period_json(row));
  // A model at a time: the tree for a thousand would take many times the memory of its text.
  std::vector<std::string> models(view.models.size());
  for_each(models.size(),
           [&](std::size_t index) { models[index] = text_of(model_json(view.models[index], context.brief)); });
  std::string head = text_of(out);
  head.pop_back();
  return joined(models, head + R"(,"models":[)", ",", "]}\n");
}

std::string render_json(const Receipt& receipt) {
  Json errors = Json::array();
  for (const Rejection& rejection : receipt.rejections) errors.push_back(rejection_json(rejection));
  return R"({"accepted":)" + std::to_string(receipt.accepted) + R"(,"rejected":)" + std::to_string(receipt.rejected) +
         R"(,"errors":)" + text_of(errors) + "}\n";
}

}  // namespace recalld
