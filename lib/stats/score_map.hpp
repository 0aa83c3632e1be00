#pragma once

#include <cmath>

#include "lib/stats/ranking.hpp"

namespace recalld {

/// The isotonic regression of label on score: blocks of scores, the lowest first, whose frequency of positives rises.
class ScoreMap {
 public:
  /// `size` is the effective number of the reference's examples.
  ScoreMap(const Ranking& reference, double size)
      : size_per_weight_(size / (reference.positives + reference.negatives)) {
    for (auto slice = reference.slices.rbegin(); slice != reference.slices.rend(); ++slice) {
      Block block{*slice, slice->positives / slice->weight()};
      for (; !blocks_.empty() && blocks_.back().frequency >= block.frequency; blocks_.pop_back()) {
        const Block& below = blocks_.back();
        block.low = below.low;
        block.positives += below.positives;
        block.negatives += below.negatives;
        block.frequency = block.positives / block.weight();
      }
      blocks_.push_back(block);
    }
    blocks_.shrink_to_fit();
  }

  [[nodiscard]] std::size_t size() const { return blocks_.size(); }

  /// The block of a score, looking down from the block `from`.
  [[nodiscard]] std::size_t block_of(double score, std::size_t from) const {
    while (from > 0 && blocks_[from].low > score) --from;
    return from;
  }

  /// Between blocks it runs in a straight line, as scikit-learn's does.
  [[nodiscard]] double frequency(double score, std::size_t index) const {
    const Block& block = blocks_[index];
    if (score <= block.high || index + 1 == size()) return block.frequency;
    const Block& next = blocks_[index + 1];
    return std::lerp(block.frequency, next.frequency, (score - block.high) / (next.low - block.high));
  }

  /// Half a case of each class is added, so that a block of one class is not taken as certain.
  [[nodiscard]] double variance(std::size_t index) const {
    const double cases = blocks_[index].weight() * size_per_weight_;
    const double frequency = ((blocks_[index].frequency * cases) + 0.5) / (cases + 1);
    return frequency * (1 - frequency) / (cases + 1);
  }

 private:
  struct Block : Slice {
    double frequency = 0;
  };

  std::vector<Block> blocks_;
  double size_per_weight_;
};

}  // namespace recalld
