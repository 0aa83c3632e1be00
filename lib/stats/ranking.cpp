#include "lib/stats/ranking.hpp"

#include <ranges>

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

/// A walk down the slices that can stop and go on.
struct Descent {
  std::span<const Slice> rest;
  double hits = 0;
  double false_alarms = 0;

  /// Goes on to the first slice that `stops`, which it does not yet count. Null at the end.
  template <class Stops> const Slice* until(const Stops& stops) {
    for (; !rest.empty() && !stops(rest.front()); rest = rest.subspan(1)) {
      hits += rest.front().positives;
      false_alarms += rest.front().negatives;
    }
    return rest.empty() ? nullptr : &rest.front();
  }
};

Figure average_precision_of(const auto& slices, double Slice::* own, double Slice::* other, double total) {
  double sum = 0;
  double hits = 0;
  double false_alarms = 0;
  for (const Slice& slice : slices) {
    // Tied scores are flagged together; in a range, each case has half of the others above it.
    const double taken = 0.5 + (0.5 * static_cast<int>(slice.low == slice.high));
    const double reached = hits + (taken * slice.*own);
    sum += slice.*own * reached / (reached + false_alarms + (taken * slice.*other));
    hits += slice.*own;
    false_alarms += slice.*other;
  }
  return ratio(std::min(sum, total), total);
}

}  // namespace

Ranking::Ranking(const Histogram& histogram) {
  std::vector<Histogram::Bin> scratch;
  const auto& bins = histogram.bins(scratch);
  slices.reserve(bins.size() * 3 / 2);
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
  sum_up();
}

void Ranking::sum_up() {
  double hits = 0;
  double false_alarms = 0;
  double pairs = 0;
  for (const Slice& slice : slices) {
    pairs += slice.negatives * (hits + (slice.positives / 2));
    hits += slice.positives;
    false_alarms += slice.negatives;
  }
  positives = hits;
  negatives = false_alarms;
  ordered_pairs = std::min(pairs, hits * false_alarms);
}

std::optional<Interval> Ranking::auc_interval(double positive_size, double negative_size) const {
  const Figure area = auc();
  if (!area) return std::nullopt;
  if (positive_size <= 1 || negative_size <= 1) return Interval{*area, 0, 1};
  double positive_spread = 0;
  double negative_spread = 0;
  descend_placed([&](const Slice& slice, double beaten, double beaten_by) {
    positive_spread += slice.positives * (beaten - *area) * (beaten - *area);
    negative_spread += slice.negatives * (beaten_by - *area) * (beaten_by - *area);
  });
  return normal(
      *area, (positive_spread / positives / (positive_size - 1)) + (negative_spread / negatives / (negative_size - 1)),
      0, 1);
}

Figure Ranking::average_precision() const {
  return average_precision_of(slices, &Slice::positives, &Slice::negatives, positives);
}

Figure Ranking::negative_average_precision() const {
  return average_precision_of(std::views::reverse(slices), &Slice::negatives, &Slice::positives, negatives);
}

Figure Ranking::ks() const {
  if (!has_both()) return std::nullopt;
  double widest = 0;
  descend([&](const Slice&, double hits, double false_alarms) {
    widest = std::max(widest, std::abs((hits * negatives) - (false_alarms * positives)));
  });
  return std::min(1.0, widest / (positives * negatives));
}

std::vector<double> Ranking::recalls_at(std::span<const double> false_positive_rates) const {
  std::vector<double> recalls;
  Descent descent{slices};
  for (const double rate : false_positive_rates) {
    const auto allowed = [&] { return std::max(0.0, (rate * negatives) - descent.false_alarms); };
    const Slice* slice =
        descent.until([&](const Slice& next) { return next.negatives > allowed() + (negatives * 1e-12); });
    recalls.push_back(
        slice == nullptr ? 1 : (descent.hits + (slice->positives * allowed() / slice->negatives)) / positives);
  }
  return recalls;
}

std::vector<OperatingPoint> Ranking::points_for(std::span<const double> recalls) const {
  std::vector<OperatingPoint> points;
  Descent descent{slices};
  for (const double recall : recalls) {
    const auto wanted = [&] { return (recall * positives * (1 - 1e-12)) - descent.hits; };
    const Slice* slice =
        descent.until([&](const Slice& next) { return next.positives >= wanted() && next.positives > 0; });
    if (slice == nullptr) break;
    const double taken = slice->low == slice->high ? 1 : wanted() / slice->positives;
    points.push_back({std::lerp(slice->high, slice->low, taken), descent.hits + (taken * slice->positives),
                      descent.false_alarms + (taken * slice->negatives)});
  }
  points.resize(recalls.size(), {slices.back().low, positives, negatives});
  return points;
}

std::vector<Slice> Ranking::between(const std::vector<double>& edges) const {
  std::vector<Slice> parts(edges.size() + 1);
  std::size_t first = edges.size();
  for (const Slice& slice : slices) {
    while (first > 0 && edges[first - 1] > slice.low) --first;
    double done = 0;
    for (std::size_t part = first; done < 1; ++part) {
      const bool ends_here = part == edges.size() || slice.high < edges[part];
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
