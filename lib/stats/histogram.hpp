#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "lib/base/bytes.hpp"

namespace recalld {

/// The bins of each of `count` histograms that share one allowance, down to `least`; times `detail`.
inline std::size_t shared_bins(std::size_t count, std::size_t least, double detail) {
  constexpr std::size_t allowance = 65536;
  constexpr std::size_t most = 4096;
  return static_cast<std::size_t>(detail * static_cast<double>(std::clamp(allowance / (count + 1), least, most)));
}

/// The weights of positives and negatives over scores, in a bounded number of bins that follow the data.
///
/// Scores are ordered by their bits, and a bin is an aligned run of 2^bits of them, as in a q-digest. So two bins
/// are apart or one holds the other, whichever histograms they come from. Scores are kept exactly until there are too
/// many; then each run that holds little of either class, and little beside what ranks above it, becomes one bin.
class Histogram {
 public:
  struct Bin {
    std::uint64_t low = 0;
    double positives = 0;
    double negatives = 0;
    /// The share of all weight up to which it takes in more scores.
    float room = 0;
    std::uint8_t bits = 0;

    [[nodiscard]] std::uint64_t high() const { return low | ((std::uint64_t{1} << bits) - 1); }
    [[nodiscard]] bool holds(std::uint64_t key) const { return ((key ^ low) >> bits) == 0; }
  };

  /// A negative weight takes out what was added before. `budget` bounds the number of bins.
  void add(double score, bool positive, double weight, std::size_t budget) {
    Point& point = pending_.emplace_back();
    point.key = key_of(score);
    point.weight = weight;
    point.positive = positive;
    if (pending_.size() == sifted_ + sift_size) sift(budget);
  }
  void merge(const Histogram& other, std::size_t budget);

  /// Starts to bring it into the cache, before many calls of `add`.
  void prefetch() const;
  /// Gives up what only speeds up `add`, before being stored.
  void freeze(std::size_t budget);

  [[nodiscard]] bool empty() const { return bins_.empty() && pending_.empty(); }
  /// By `low`, and the wider first. They are made in `scratch` if some scores still wait.
  [[nodiscard]] const std::vector<Bin>& bins(std::vector<Bin>& scratch) const;

  static std::uint64_t key_of(double score) {
    const auto bits = std::bit_cast<std::int64_t>(score + 0.0);  // The sum makes -0 into 0.
    return static_cast<std::uint64_t>(bits) ^ (static_cast<std::uint64_t>(bits >> 63) | sign_bit);
  }
  static double score_of(std::uint64_t key);

  [[nodiscard]] bool is_zero() const { return empty() && positives_ == 0 && negatives_ == 0 && share_ == 0; }

  template <class Fields> void persist(Fields& fields) {
    fields(1, positives_);
    fields(2, negatives_);
    fields(3, share_);
    std::string points = Fields::loading ? "" : packed_points();
    fields(4, points);
    fields(5, sifted_);
    std::string bins = Fields::loading ? "" : packed_bins();
    fields(6, bins);
    if constexpr (Fields::loading) unpack(points, bins);
  }

 private:
  struct Point {
    std::uint64_t key = 0;
    double weight = 0;
    bool positive = false;

    /// A product, since a branch on the class would often be guessed wrong.
    [[nodiscard]] double positives() const { return weight * static_cast<int>(positive); }
  };

  static constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
  static constexpr std::size_t sift_size = 16;

  /// Puts the newest points in the bins that have room for them. Their searches run side by side, since each alone
  /// would wait on every step.
  void sift(std::size_t budget);
  /// Counts the points from `sifted_` on into the totals.
  void count_new();

  /// Sorts in the scores that wait, and keeps to the budget.
  void compact(std::size_t budget);
  [[nodiscard]] std::vector<Bin> with_pending() const;
  void coarsen(std::size_t budget);

  [[nodiscard]] std::string packed_points() const;
  [[nodiscard]] std::string packed_bins() const;
  /// Throws FormatError.
  void unpack(std::string_view points, std::string_view bins);

  std::vector<Bin> bins_;
  /// The bins' starts again, dense for searching. Made when first needed.
  std::vector<std::uint64_t> lows_;
  std::vector<Point> pending_;
  /// How many of those found no bin, and are in the totals.
  std::size_t sifted_ = 0;
  double positives_ = 0;
  double negatives_ = 0;
  /// The most that a wide bin holds: its share of the positives plus its share of the negatives.
  double share_ = 0;
};

}  // namespace recalld
