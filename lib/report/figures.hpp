#pragma once

#include "lib/replay/period.hpp"
#include "lib/report/gauges.hpp"

namespace recalld {

/// Past this many classes, only the largest confusion cells are reported.
inline constexpr std::size_t most_classes_in_full = 20;

using LabelValues = std::array<std::string_view, 4>;

/// One value of a gauge. Its labels point into the schema and view it came from.
struct Sample {
  std::size_t gauge = 0;
  /// A place in `bound_suffixes`.
  std::size_t bound = 0;
  LabelValues labels;
  double value = 0;

  [[nodiscard]] std::string name() const { return std::string{gauges[gauge].name}.append(bound_suffixes[bound]); }
};

/// The table of figures of one window. What is undefined is left out.
class Figures {
 public:
  /// `pairs` may be null.
  Figures(const Schema& schema, const Summary& examples, const Summary& predictions, const Baselines& baselines,
          const Summary* pairs = nullptr, std::string_view against = {});
  /// `examples` is the window's own summary, which the caller may need too.
  static Figures of(const Schema& schema, const VersionView& version, const VersionView::Window& window,
                    const Summary& examples);

  [[nodiscard]] const std::vector<Sample>& samples() const& { return samples_; }
  [[nodiscard]] std::vector<Sample> samples() && { return std::move(samples_); }
  [[nodiscard]] Figure get(GaugeId gauge, const LabelValues& labels = {}, std::size_t bound = 0) const;

 private:
  void put(GaugeId gauge, Figure value, const LabelValues& labels = {});
  void put_interval(GaugeId gauge, const std::optional<Interval>& interval, const LabelValues& labels = {});

  void add_decisions(const Decisions& decisions);
  void add_classes(const Decisions& decisions);
  void add_confusion(GaugeId gauge, const Confusion& confusion, LabelValues labels, std::size_t at);
  void add_losses(const Summary& examples);
  void add_binary_ranking(const Ranking& ranking, const Decisions& decisions, bool with_classes);
  void add_class_rankings(const Summary& examples);
  void add_segment(const Tally& tally, const LabelValues& labels);

  // In figures_insight.cpp.
  void add_traffic(const Summary& predictions, const Summary* normal);
  void add_estimates(const Summary& predictions, const Baselines& baselines, const Decisions& decisions);
  void add_remedy(const Ranking& ranking, const Baselines& baselines);
  void add_costs(const Confusion& confusion, const Ranking& ranking);
  void add_pairs(const Summary& pairs, std::string_view against);

  const Schema* schema_;
  std::vector<Sample> samples_;
};

/// A threshold as users set it: a probability, unless scores are raw.
double threshold_of(double score, const Schema& schema);
/// The bins of the positive class's probability, or else of the top class's.
const Calibration& calibration_of(const Summary& examples, const Schema& schema);

}  // namespace recalld
