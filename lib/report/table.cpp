#include "lib/report/table.hpp"

#include <fmt/format.h>

#include "lib/base/text.hpp"

namespace recalld {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr std::size_t most_segment_rows = 15;

std::string figure_cell(Figure figure) { return figure ? fmt::format("{:.4f}", *figure) : "-"; }
std::string count_cell(Figure figure) { return figure ? fmt::format("{:.12g}", std::round(*figure * 100) / 100) : "-"; }

std::string interval_cell(Figure lower, Figure upper) {
  return lower && upper ? fmt::format("{:.4f} to {:.4f}", *lower, *upper) : "";
}

/// The first `names` columns are set to the left.
std::string aligned(const Rows& rows, std::size_t names = 1) {
  if (rows.size() < 2) return "";
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const auto characters = std::ranges::count_if(row[column], [](char byte) { return (byte & 0xC0) != 0x80; });
      widths[column] = std::max(widths[column], static_cast<std::size_t>(characters));
    }
  }
  std::string text = "\n";
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += column < names ? fmt::format("  {:<{}}", row[column], widths[column])
                             : fmt::format("  {:>{}}", row[column], widths[column]);
    }
    text.append(trim_end(line)) += '\n';
  }
  return text;
}

Rows headline_rows(const Figures& figures, std::string_view against) {
  static constexpr auto headline = std::to_array<GaugeId>({"accuracy",
                                                           "majority_accuracy",
                                                           "precision",
                                                           "recall",
                                                           "specificity",
                                                           "f1",
                                                           "mcc",
                                                           "roc_auc",
                                                           "average_precision",
                                                           "log_loss",
                                                           "brier_score",
                                                           "calibration_error",
                                                           "estimated_accuracy",
                                                           "estimated_precision",
                                                           "estimated_recall",
                                                           "estimated_f1",
                                                           "estimated_roc_auc",
                                                           "score_psi",
                                                           "cost_per_example",
                                                           "cheapest_threshold",
                                                           "cheapest_cost_per_example",
                                                           "recall_drop_explained_ratio",
                                                           "restoring_threshold",
                                                           "restoring_precision",
                                                           "paired_disagreement",
                                                           "paired_recall_difference",
                                                           "paired_precision_difference",
                                                           "paired_log_loss_difference"});
  Rows rows{{"metric", "value", "95% interval"}};
  for (const GaugeId gauge : headline) {
    const bool paired = !gauges[gauge.index].labels[0].empty();
    const LabelValues labels{paired ? against : ""};
    const Figure value = figures.get(gauge, labels);
    if (!value) continue;
    rows.push_back({std::string{gauges[gauge.index].name} + (paired ? " against " + shown(against) : ""),
                    figure_cell(value), interval_cell(figures.get(gauge, labels, 1), figures.get(gauge, labels, 2))});
  }
  return rows;
}

Rows confusion_rows(const Figures& figures, const Schema& schema) {
  if (schema.classes.size() > most_classes_in_full) return {};
  Rows rows{{"actual \\ predicted"}};
  for (const ClassId actual : schema.classes) {
    rows.front().push_back(shown_name(schema.name_of(actual)));
    rows.push_back({shown_name(schema.name_of(actual))});
    for (const ClassId predicted : schema.classes) {
      rows.back().push_back(count_cell(figures.get("confusion", {schema.name_of(actual), schema.name_of(predicted)})));
    }
  }
  return figures.get("accuracy") ? rows : Rows{};
}

Rows class_rows(const Figures& figures, const Schema& schema) {
  Rows rows{{"class", "support", "precision", "recall", "95% interval", "f1", "roc_auc"}};
  for (const ClassId id : schema.classes) {
    const LabelValues labels{schema.name_of(id)};
    rows.push_back({shown_name(labels[0]), count_cell(figures.get("class_support", labels)),
                    figure_cell(figures.get("class_precision", labels)),
                    figure_cell(figures.get("class_recall", labels)),
                    interval_cell(figures.get("class_recall", labels, 1), figures.get("class_recall", labels, 2)),
                    figure_cell(figures.get("class_f1", labels)), figure_cell(figures.get("class_roc_auc", labels))});
  }
  return rows;
}

Rows segment_rows(const Figures& figures) {
  std::vector<Sample> misses;
  std::ranges::copy_if(figures.samples(), std::back_inserter(misses),
                       [](const Sample& sample) { return sample.gauge == GaugeId{"segment_misses"}.index; });
  std::ranges::stable_sort(misses, std::greater{}, &Sample::value);
  Rows rows{{"segment with most misses", "examples", "misses", "accuracy", "precision", "recall"}};
  for (const Sample& sample : std::span{misses}.first(std::min(misses.size(), most_segment_rows))) {
    const LabelValues& labels = sample.labels;
    rows.push_back({shown_name(labels[0]) + " = " + shown_name(labels[1]),
                    count_cell(figures.get("segment_window_examples", labels)), count_cell(sample.value),
                    figure_cell(figures.get("segment_accuracy", labels)),
                    figure_cell(figures.get("segment_precision", labels)),
                    figure_cell(figures.get("segment_recall", labels))});
  }
  return rows;
}

Rows period_rows(std::span<const PeriodRow> periods, const Schema& schema, const VersionView& version) {
  static constexpr auto columns = std::to_array<GaugeId>(
      {"accuracy", "precision", "recall", "roc_auc", "log_loss", "estimated_recall", "score_psi"});
  const auto own = std::ranges::equal_range(periods, std::tie(schema.model, version.name), {},
                                            [](const PeriodRow& row) { return std::tie(row.model, row.version); });
  Rows rows{{"start", "end", "examples"}};
  for (const PeriodRow& row : own)
    rows.push_back({row.start, row.end, count_cell(row.get(GaugeId{"window_examples"}.index))});
  for (const GaugeId gauge : columns) {
    if (std::ranges::none_of(own, [&](const PeriodRow& row) { return row.get(gauge.index).has_value(); })) continue;
    rows.front().emplace_back(gauges[gauge.index].name);
    for (std::size_t index = 0; index < own.size(); ++index)
      rows[index + 1].push_back(figure_cell(own.begin()[static_cast<std::ptrdiff_t>(index)].get(gauge.index)));
  }
  rows.front().emplace_back("recall_drop");
  std::size_t index = 0;
  for (const PeriodRow& row : own) rows[++index].emplace_back(row.dropped ? "DROP" : "");
  return rows;
}

Rows drop_rows(const Schema& schema, const VersionView& version) {
  const auto moment = [](Instant time, std::uint64_t position) {
    return time == no_time ? fmt::format("prediction {}", position) : format_time(time);
  };
  Rows rows{{"recall drop of class", "raised", "cleared"}};
  for (const Drop& drop : version.drops) {
    rows.push_back({shown_name(schema.name_of(drop.id)), moment(drop.start, drop.start_position),
                    drop.end_position ? moment(drop.end, *drop.end_position) : "never"});
  }
  return rows;
}

std::string version_text(const Schema& schema, const VersionView& version, std::span<const PeriodRow> periods) {
  const auto& window = version.windows.front();
  const Figures figures = Figures::of(schema, version, window, window.examples.summary());
  std::string text = fmt::format(
      "Model {}{}: {} examples, {}\n", shown_name(schema.model),
      version.name.empty() ? "" : ", version " + shown_name(version.name), count_cell(figures.get("window_examples")),
      schema.binary() ? "positive class " + shown_name(schema.name_of(schema.task.positive))
                      : fmt::format("macro averages over {} classes", schema.classes.size()));
  for (const Rows& rows : {headline_rows(figures, version.against), confusion_rows(figures, schema),
                           class_rows(figures, schema), segment_rows(figures)}) {
    text += aligned(rows);
  }
  return text + aligned(period_rows(periods, schema, version), 2) + aligned(drop_rows(schema, version), 3) + '\n';
}

std::string intake_text(const ModelView& model, const IntakeView& intake) {
  const JoinCounts& join = intake.join;
  return fmt::format(
      "Rows of {}: {} predictions, {} outcomes, {} with both\n"
      "  {} matched, {} defaulted, {} corrected, {} duplicate; unmatched: {} predictions, {} outcomes\n\n",
      shown_name(model.schema->model), intake.events[0], intake.events[1], intake.events[2], join[JoinResult::matched],
      join[JoinResult::defaulted], join[JoinResult::corrected] + join[JoinResult::superseded],
      join[JoinResult::duplicate], join[JoinResult::expired], join[JoinResult::orphaned]);
}

}  // namespace

std::string render_table(const View& view, std::span<const PeriodRow> periods) {
  std::string text;
  for (const ModelView& model : view.models) {
    for (const VersionView& version : model.versions) text += version_text(*model.schema, version, periods);
    if (model.intake) text += intake_text(model, *model.intake);
  }
  std::uint64_t rejected = 0;
  for (const auto& [key, count] : view.rejected) rejected += count;
  return text + fmt::format("Rows rejected: {}\n", rejected);
}

}  // namespace recalld
