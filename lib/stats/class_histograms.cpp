#include "lib/stats/class_histograms.hpp"

namespace recalld {
namespace {

constexpr std::size_t most_rows = 256;

}  // namespace

std::size_t ClassHistograms::bins(double detail) const { return shared_bins(size(), 512, detail); }

void ClassHistograms::add(std::span<const double> scores, ClassId actual, double weight) {
  if (scores.size() > size()) {
    flush();
    histograms_.resize(scores.size());
  }
  rows_.push_back({weight, actual});
  scores_.insert(scores_.end(), scores.begin(), scores.end());
  scores_.resize(rows_.size() * size(), std::numeric_limits<double>::quiet_NaN());
  if (rows_.size() == most_rows) flush();
}

void ClassHistograms::add_column(std::size_t id, Histogram& histogram) const {
  const std::size_t budget = bins();
  const std::size_t width = size();
  std::size_t at = id;
  for (const Row& row : rows_) {
    if (!std::isnan(scores_[at])) histogram.add(scores_[at], id == row.actual, row.weight, budget);
    at += width;
  }
}

void ClassHistograms::flush() {
  if (rows_.empty()) return;
  for (std::size_t id = 0; id < size(); ++id) {
    // With few classes they have many bins each, and stay in the cache.
    if (bins() <= 4 * rows_.size()) histograms_[id].prefetch();
    add_column(id, histograms_[id]);
  }
  rows_.clear();
  scores_.clear();
}

void ClassHistograms::merge(ClassId id, const ClassHistograms& other, ClassId other_id, double detail) {
  other.with(other_id, [&](const Histogram& histogram) {
    if (histogram.empty()) return;
    flush();
    histograms_.resize(std::max(size(), id + std::size_t{1}));
    histograms_[id].merge(histogram, other.bins(detail));
  });
}

void ClassHistograms::freeze(double detail) {
  flush();
  for (Histogram& histogram : histograms_) histogram.freeze(bins(detail));
}

}  // namespace recalld
