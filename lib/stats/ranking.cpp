#include "lib/stats/ranking.hpp"

namespace recalld {
namespace {

/// A wide bin that the sweep is inside; the figures include those of the bins around it.
struct Enclosure {
  std::uint64_t high = 0;
  double positives = 0;
  double negatives = 0;
  double positive_density = 0;
  double negative_density = 0;
};

}  // namespace

Ranking::Ranking(const Histogram& histogram) {
  const auto bins = histogram.bins();
  slices.reserve(bins.size());
  std::vector<Enclosure> open{{~std::uint64_t{0}}};
  std::uint64_t at = 0;
  const auto emit = [&](std::uint64_t end, double more_positives, double more_negatives) {
    const auto width = static_cast<double>(end - at);
    const double slice_positives = more_positives + (open.back().positive_density * width);
    const double slice_negatives = more_negatives + (open.back().negative_density * width);
    if (end > at && slice_positives + slice_negatives > 0) {
      slices.push_back({Histogram::score_of(at), Histogram::score_of(end - 1), slice_positives, slice_negatives});
    }
    at = end;
  };
  const auto leave_before = [&](std::uint64_t key) {
    for (; open.size() > 1 && open.back().high < key; open.pop_back()) emit(open.back().high + 1, 0, 0);
  };

  for (const auto& bin : bins) {
    if (bin.bits == 0 && open.size() == 1) {
      const double score = Histogram::score_of(bin.low);
      slices.push_back({score, score, bin.positives, bin.negatives});
      continue;
    }
    leave_before(bin.low);
    emit(bin.low, 0, 0);
    const Enclosure around = open.back();
    doubtful_pairs += (bin.positives * around.negatives) + (bin.negatives * around.positives);
    if (bin.bits == 0) {
      emit(bin.low + 1, bin.positives, bin.negatives);
      continue;
    }
    doubtful_pairs += bin.positives * bin.negatives / 2;
    const double per_key = 1 / static_cast<double>(std::uint64_t{1} << bin.bits);
    open.push_back({std::min(bin.high(), ~std::uint64_t{0} - 1), around.positives + bin.positives,
                    around.negatives + bin.negatives, around.positive_density + (bin.positives * per_key),
                    around.negative_density + (bin.negatives * per_key)});
  }
  leave_before(~std::uint64_t{0});
  std::ranges::reverse(slices);
  for (const Slice& slice : slices) {
    positives += slice.positives;
    negatives += slice.negatives;
  }
}

Figure Ranking::auc() const {
  double pairs = 0;
  descend(
      [&](const Slice& slice, double above, double) { pairs += slice.negatives * (above + (slice.positives / 2)); });
  return ratio(std::min(pairs, positives * negatives), positives * negatives);
}

std::optional<Interval> Ranking::auc_interval(double positive_size, double negative_size) const {
  const Figure area = auc();
  if (!area) return std::nullopt;
  if (positive_size <= 1 || negative_size <= 1) return Interval{*area, 0, 1};
  double positive_spread = 0;
  double negative_spread = 0;
  descend([&](const Slice& slice, double positives_above, double negatives_above) {
    const double beaten = 1 - ((negatives_above + (slice.negatives / 2)) / negatives) - *area;
    const double beaten_by = ((positives_above + (slice.positives / 2)) / positives) - *area;
    positive_spread += slice.positives * beaten * beaten;
    negative_spread += slice.negatives * beaten_by * beaten_by;
  });
  return normal(
      *area, (positive_spread / positives / (positive_size - 1)) + (negative_spread / negatives / (negative_size - 1)),
      0, 1);
}

Figure Ranking::average_precision() const {
  double sum = 0;
  descend([&](const Slice& slice, double true_positives, double false_positives) {
    // Tied scores are flagged together; in a range, each positive has half of the others above it.
    const double taken = slice.low == slice.high ? 1 : 0.5;
    const double hits = true_positives + (taken * slice.positives);
    sum += slice.positives * hits / (hits + false_positives + (taken * slice.negatives));
  });
  return ratio(std::min(sum, positives), positives);
}

Figure Ranking::ks() const {
  if (!has_both()) return std::nullopt;
  double widest = 0;
  descend([&](const Slice&, double true_positives, double false_positives) {
    widest = std::max(widest, std::abs((true_positives / positives) - (false_positives / negatives)));
  });
  return widest;
}

std::vector<double> Ranking::recalls_at(std::span<const double> false_positive_rates) const {
  std::vector<double> recalls;
  descend([&](const Slice& slice, double hits, double false_alarms) {
    while (recalls.size() < false_positive_rates.size()) {
      const double allowed = (false_positive_rates[recalls.size()] * negatives) - false_alarms;
      if (slice.negatives <= std::max(0.0, allowed) + (negatives * 1e-12)) return;
      recalls.push_back((hits + (slice.positives * std::max(0.0, allowed) / slice.negatives)) / positives);
    }
  });
  recalls.resize(false_positive_rates.size(), 1);
  return recalls;
}

std::vector<OperatingPoint> Ranking::points_for(std::span<const double> recalls) const {
  std::vector<OperatingPoint> points;
  descend([&](const Slice& slice, double hits, double false_alarms) {
    while (points.size() < recalls.size()) {
      const double wanted = (recalls[points.size()] * positives * (1 - 1e-12)) - hits;
      if (slice.positives < wanted || slice.positives <= 0) return;
      const double taken = slice.low == slice.high ? 1 : wanted / slice.positives;
      points.push_back({std::lerp(slice.high, slice.low, taken), hits + (taken * slice.positives),
                        false_alarms + (taken * slice.negatives)});
    }
  });
  points.resize(recalls.size(), {slices.back().low, positives, negatives});
  return points;
}

std::vector<Slice> Ranking::between(const std::vector<double>& edges) const {
  std::vector<Slice> parts(edges.size() + 1);
  for (const Slice& slice : slices) {
    auto part = static_cast<std::size_t>(std::ranges::upper_bound(edges, slice.low) - edges.begin());
    for (double done = 0; done < 1; ++part) {
      const bool ends_here = part == edges.size() || slice.high < edges[part] || slice.low == slice.high;
      const double reached =
          ends_here ? 1 : ((edges[part] / 2) - (slice.low / 2)) / ((slice.high / 2) - (slice.low / 2));
      parts[part].positives += (reached - done) * slice.positives;
      parts[part].negatives += (reached - done) * slice.negatives;
      done = reached;
    }
  }
  return parts;
}

}  // namespace recalld
