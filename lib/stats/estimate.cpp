#include "lib/stats/estimate.hpp"

namespace recalld {
namespace {

/// The isotonic regression of label on score.
class ScoreMap {
 public:
  struct Block : Slice {
    [[nodiscard]] double frequency() const { return positives / weight(); }
  };

  /// `size` is the effective number of the reference's examples.
  ScoreMap(const Ranking& reference, double size)
      : size_per_weight_(size / (reference.positives + reference.negatives)) {
    for (auto slice = reference.slices.rbegin(); slice != reference.slices.rend(); ++slice) {
      Block block{*slice};
      for (; !blocks_.empty() && blocks_.back().frequency() >= block.frequency(); blocks_.pop_back()) {
        block = {{blocks_.back().low, block.high, blocks_.back().positives + block.positives,
                  blocks_.back().negatives + block.negatives}};
      }
      blocks_.push_back(block);
    }
  }

  [[nodiscard]] std::size_t size() const { return blocks_.size(); }

  [[nodiscard]] std::size_t block_of(double score) const {
    const auto above = std::ranges::upper_bound(blocks_, score, {}, &Block::low);
    return above == blocks_.begin() ? 0 : static_cast<std::size_t>(above - blocks_.begin()) - 1;
  }

  /// Between blocks it runs in a straight line, as scikit-learn's does.
  [[nodiscard]] double frequency(double score, std::size_t index) const {
    const Block& block = blocks_[index];
    if (score <= block.high || index + 1 == size()) return block.frequency();
    const Block& next = blocks_[index + 1];
    return std::lerp(block.frequency(), next.frequency(), (score - block.high) / (next.low - block.high));
  }

  /// Half a case of each class is added, so that a block of one class is not taken as certain.
  [[nodiscard]] double variance(std::size_t index) const {
    const double cases = blocks_[index].weight() * size_per_weight_;
    const double frequency = ((blocks_[index].frequency() * cases) + 0.5) / (cases + 1);
    return frequency * (1 - frequency) / (cases + 1);
  }

 private:
  std::vector<Block> blocks_;
  double size_per_weight_;
};

/// An estimate and its variance.
struct Guess {
  double value = 0;
  double variance = 0;
};

/// The labels that one class's predictions are expected to get. In `predictions`, positives are the flagged ones.
class Expectation {
 public:
  Expectation(const ScoreMap& map, const Ranking& predictions, double size)
      : map_(&map), predictions_(&predictions), unit_((predictions.positives + predictions.negatives) / size) {
    for (const Slice& slice : predictions.slices) {
      blocks_.push_back(map.block_of(slice.middle()));
      const double frequency = map.frequency(slice.middle(), blocks_.back());
      hits_ += slice.positives * frequency;
      labels_.slices.push_back({slice.low, slice.high, slice.weight() * frequency, slice.weight() * (1 - frequency)});
      labels_.positives += labels_.slices.back().positives;
      labels_.negatives += labels_.slices.back().negatives;
    }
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
    std::vector<double> effects;
    labels_.descend([&](const Slice& slice, double positives_above, double negatives_above) {
      const double beaten = 1 - ((negatives_above + (slice.negatives / 2)) / labels_.negatives);
      const double beaten_by = (positives_above + (slice.positives / 2)) / labels_.positives;
      effects.push_back(((beaten - *area) / labels_.positives) - ((beaten_by - *area) / labels_.negatives));
    });
    return Guess{*area, variance_by([&](std::size_t index) { return std::pair{effects[index], effects[index]}; })};
  }

 private:
  [[nodiscard]] double flagged() const { return predictions_->positives; }

  [[nodiscard]] std::optional<Guess> hits_over(double factor, double whole) const {
    if (whole <= 0) return std::nullopt;
    const double value = factor * hits_ / whole;
    return Guess{value, variance((factor - value) / whole, -value / whole)};
  }

  [[nodiscard]] double variance(double if_flagged, double if_not) const {
    return variance_by([=](std::size_t) { return std::pair{if_flagged, if_not}; });
  }

  /// The delta method. `effect` says how far a figure moves when a flagged, or other, case of a slice is positive.
  template <class Effect> [[nodiscard]] double variance_by(const Effect& effect) const {
    double variance = 0;
    std::vector<double> by_block(map_->size());
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      const Slice& slice = predictions_->slices[index];
      const auto [if_flagged, if_not] = effect(index);
      const double frequency = labels_.slices[index].positives / slice.weight();
      variance += frequency * (1 - frequency) * unit_ *
                  ((slice.positives * if_flagged * if_flagged) + (slice.negatives * if_not * if_not));
      by_block[blocks_[index]] += (slice.positives * if_flagged) + (slice.negatives * if_not);
    }
    for (std::size_t block = 0; block < by_block.size(); ++block)
      variance += by_block[block] * by_block[block] * map_->variance(block);
    return variance;
  }

  const ScoreMap* map_;
  const Ranking* predictions_;
  double unit_;
  std::vector<std::size_t> blocks_;
  Ranking labels_;
  double hits_ = 0;
};

/// Sums guesses, taken as independent.
struct Guesses {
  Guess sum;
  double count = 0;

  void add(const std::optional<Guess>& guess) {
    if (!guess) return;
    sum = {sum.value + guess->value, sum.variance + guess->variance};
    ++count;
  }
  [[nodiscard]] std::optional<Interval> over(double divisor) const {
    if (count == 0) return std::nullopt;
    return normal(std::clamp(sum.value / divisor, 0.0, 1.0), sum.variance / (divisor * divisor), 0, 1);
  }
  [[nodiscard]] std::optional<Interval> mean() const { return over(count); }
};

/// Calls `visit(reference, predictions)` for the positive class, or each class, where both have scores.
template <class Visit>
void for_each_class(const Summary& reference, const Summary& predictions, std::span<const ClassId> classes,
                    ClassId positive, const Visit& visit) {
  for (const ClassId id : classes) {
    if (positive != no_class && id != positive) continue;
    const Ranking current{scores_of(predictions, id, positive)};
    if (current.slices.empty()) continue;
    const Ranking normal{scores_of(reference, id, positive)};
    if (!normal.slices.empty()) visit(normal, current);
  }
}

}  // namespace

const Histogram& scores_of(const Summary& summary, ClassId id, ClassId positive) {
  static const Histogram none;
  if (positive != no_class) return summary.overall.histogram;
  return id < summary.class_histograms.size() ? summary.class_histograms[id] : none;
}

Estimates estimate(const Summary& reference, const Summary& predictions, std::span<const ClassId> classes,
                   ClassId positive) {
  const double reference_size = effective_size(reference.overall.confusion.total());
  const double size = effective_size(predictions.overall.confusion.total());
  if (reference_size <= 0 || size <= 0) return {};
  bool decided = true;
  predictions.overall.confusion.for_each(
      [&](Confusion::Place place, const auto&) { decided = decided && place.predicted != no_class; });

  Guesses accuracy;
  Guesses precision;
  Guesses recall;
  Guesses f1;
  Guesses auc;
  for_each_class(reference, predictions, classes, positive, [&](const Ranking& normal, const Ranking& current) {
    const ScoreMap map{normal, reference_size};
    const Expectation expected{map, current, size};
    auc.add(expected.auc());
    if (!decided) return;
    accuracy.add(expected.accuracy(positive != no_class));
    precision.add(expected.precision());
    recall.add(expected.recall());
    f1.add(expected.f1());
  });
  return {accuracy.over(1), precision.mean(), recall.mean(), f1.mean(), auc.mean()};
}

Figure score_psi(const Summary& reference, const Summary& predictions, std::span<const ClassId> classes,
                 ClassId positive) {
  constexpr double least_share = 1e-4;
  Average average;
  for_each_class(reference, predictions, classes, positive, [&](const Ranking& normal, const Ranking& current) {
    const double total = normal.positives + normal.negatives;
    std::vector<double> edges;
    double passed = 0;
    normal.descend([&](const Slice& slice, double positives, double negatives) {
      const double deciles = std::floor(((positives + negatives + slice.weight()) / total * 10) + 1e-9);
      if (deciles > passed && deciles < 10) edges.push_back(slice.low);
      passed = deciles;
    });
    std::ranges::reverse(edges);
    const auto expected = normal.between(edges);
    const auto seen = current.between(edges);
    double index = 0;
    for (std::size_t part = 0; part < seen.size(); ++part) {
      const double before = std::max(least_share, expected[part].weight() / total);
      const double now = std::max(least_share, seen[part].weight() / (current.positives + current.negatives));
      index += (now - before) * std::log(now / before);
    }
    average.add(index);
  });
  return average.value();
}

}  // namespace recalld
