#include "lib/stats/estimate.hpp"

namespace recalld {
namespace {

/// An estimate and its variance.
struct Guess {
  double value = 0;
  double variance = 0;
};

/// The labels that one class's predictions are expected to get. In `predictions`, positives are the flagged ones.
class Expectation {
 public:
  Expectation(const ScoreMap& map, const Ranking& predictions, double size)
      : map_(&map),
        predictions_(&predictions),
        unit_((predictions.positives + predictions.negatives) / size),
        blocks_(map.size()) {
    std::size_t block = map.size() - 1;
    labels_.slices.reserve(predictions.slices.size());
    for (const Slice& slice : predictions.slices) {
      block = map.block_of(slice.middle(), block);
      const double frequency = map.frequency(slice.middle(), block);
      hits_ += slice.positives * frequency;
      flagged_doubt_ += slice.positives * frequency * (1 - frequency);
      other_doubt_ += slice.negatives * frequency * (1 - frequency);
      blocks_[block].positives += slice.positives;
      blocks_[block].negatives += slice.negatives;
      labels_.slices.push_back({slice.low, slice.high, slice.weight() * frequency, slice.weight() * (1 - frequency)});
    }
    labels_.sum_up();
  }

  /// This class's part of accuracy. A binary model's positive class accounts for the right negatives too.
  [[nodiscard]] Guess accuracy(bool binary) const {
    const double total = flagged() + predictions_->negatives;
    const double right = hits_ + (binary ? predictions_->negatives - (labels_.positives - hits_) : 0);
    return {right / total, variance(1 / total, binary ? -1 / total : 0)};
  }

  [[nodiscard]] std::optional<Guess> precision() const {
    if (flagged() <= 0) return std::nullopt;
    return Guess{hits_ / flagged(), variance(1 / flagged(), 0)};
  }

  [[nodiscard]] std::optional<Guess> recall() const { return hits_over(1, labels_.positives); }
  [[nodiscard]] std::optional<Guess> f1() const { return hits_over(2, labels_.positives + flagged()); }

  [[nodiscard]] std::optional<Guess> auc() const {
    const Figure area = labels_.auc();
    if (!area) return std::nullopt;
    double doubt = 0;
    std::vector<double> effects(map_->size());
    std::size_t block = map_->size() - 1;
    const double per_positive = 1 / labels_.positives;
    const double per_negative = 1 / labels_.negatives;
    labels_.descend_placed([&](const Slice& slice, double beaten, double beaten_by) {
      const double effect = ((beaten - *area) * per_positive) - ((beaten_by - *area) * per_negative);
      doubt += slice.positives * slice.negatives / slice.weight() * effect * effect;
      block = map_->block_of(slice.middle(), block);
      effects[block] += slice.weight() * effect;
    });
    return Guess{*area, variance_of(doubt, [&](std::size_t index) { return effects[index]; })};
  }

 private:
  [[nodiscard]] double flagged() const { return predictions_->positives; }

  [[nodiscard]] std::optional<Guess> hits_over(double factor, double whole) const {
    if (whole <= 0) return std::nullopt;
    const double value = factor * hits_ / whole;
    return Guess{value, variance((factor - value) / whole, -value / whole)};
  }

  /// The delta method, from how far a figure moves when a flagged case, or another, turns out positive.
  [[nodiscard]] double variance(double if_flagged, double if_not) const {
    return variance_of((flagged_doubt_ * if_flagged * if_flagged) + (other_doubt_ * if_not * if_not),
                       [&](std::size_t block) {
                         return (blocks_[block].positives * if_flagged) + (blocks_[block].negatives * if_not);
                       });
  }

  /// `doubt` is the labels' own part. `effect` says how far the figure moves with a block's frequency.
  template <class Effect> [[nodiscard]] double variance_of(double doubt, const Effect& effect) const {
    double variance = doubt * unit_;
    for (std::size_t block = 0; block < blocks_.size(); ++block)
      variance += effect(block) * effect(block) * map_->variance(block);
    return variance;
  }

  const ScoreMap* map_;
  const Ranking* predictions_;
  double unit_;
  /// The predictions in each of the map's blocks.
  std::vector<Slice> blocks_;
  Ranking labels_;
  double hits_ = 0;
  /// The variances of the labels to come, summed by weight.
  double flagged_doubt_ = 0;
  double other_doubt_ = 0;
};

/// Sums the guesses of classes.
struct Guesses {
  /// The most that the variance of the sum can be, over the sum of the variances.
  double dependence = 1;
  Guess sum;
  double count = 0;

  void add(const std::optional<Guess>& guess) {
    if (!guess) return;
    sum = {sum.value + guess->value, sum.variance + guess->variance};
    ++count;
  }
  [[nodiscard]] std::optional<Interval> over(double divisor) const {
    if (count == 0) return std::nullopt;
    return normal(std::clamp(sum.value / divisor, 0.0, 1.0), dependence * sum.variance / (divisor * divisor), 0, 1);
  }
  [[nodiscard]] std::optional<Interval> mean() const { return over(count); }
};

double stability_index(const Reference::Scores& normal, const Ranking& current) {
  constexpr double least_share = 1e-4;
  const auto seen = current.between(normal.edges);
  double index = 0;
  for (std::size_t part = 0; part < seen.size(); ++part) {
    const double before = std::max(least_share, normal.shares[part]);
    const double now = std::max(least_share, seen[part].weight() / (current.positives + current.negatives));
    index += (now - before) * std::log(now / before);
  }
  return index;
}

}  // namespace

Estimates estimate(const Reference& reference, const Summary& predictions, std::span<const ClassId> classes,
                   Task task) {
  const double size = effective_size(predictions.overall.confusion.total());
  if (size <= 0) return {};
  bool decided = true;
  predictions.overall.confusion.for_each(
      [&](Confusion::Place place, const auto&) { decided = decided && place.predicted != no_class; });

  Average stability;
  Guesses accuracy;
  Guesses precision;
  // A case is flagged for one class only, but its label moves these for all. The rows of a one-hot label's covariance
  // sum to 0, so it is at most twice its diagonal.
  Guesses recall{task.is_binary() ? 1.0 : 2.0};
  Guesses f1 = recall;
  Guesses auc = recall;
  for (const ClassId id : classes) {
    const Reference::Scores* normal = reference.scores(id, task);
    if (normal == nullptr || !task.covers(id)) continue;
    const Ranking current = predictions.ranking(id, task);
    if (current.slices.empty()) continue;
    stability.add(stability_index(*normal, current));
    if (!reference.labelled()) continue;
    const Expectation expected{normal->map, current, size};
    auc.add(expected.auc());
    if (!decided) continue;
    accuracy.add(expected.accuracy(task.is_binary()));
    precision.add(expected.precision());
    recall.add(expected.recall());
    f1.add(expected.f1());
  }
  return {stability.value(), accuracy.over(1), precision.mean(), recall.mean(), f1.mean(), auc.mean()};
}

}  // namespace recalld
