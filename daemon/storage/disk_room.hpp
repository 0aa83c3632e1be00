#pragma once

#include "daemon/storage/snapshot.hpp"

namespace recalld {

/// How much of the disk must stay free, so that the next snapshot can always be written.
class DiskRoom {
 public:
  /// Measures the folder's snapshot.
  explicit DiskRoom(const StateFolder& folder) {
    std::size_t movable = 0;
    for (const ModelExtent& model : model_extents(folder.snapshot_path())) {
      largest_part_ = std::max(largest_part_, model.end - model.start);
      movable += model.end - model.start;
    }
    snapshot_ = FrameReader{folder.snapshot_path()}.size();
    largest_part_ += snapshot_ - movable;
  }

  [[nodiscard]] std::size_t snapshot_bytes() const { return snapshot_; }

  /// What a compaction needs once the logs have that size: room for one model twice, and for the state's growth. The
  /// state also grows with no event, as steps close.
  [[nodiscard]] std::size_t to_compact(std::size_t log_bytes) const {
    return largest_part_ + (snapshot_ / 8) + (most_growth * log_bytes);
  }
  /// What a snapshot beside the old one is likely to need.
  [[nodiscard]] std::size_t to_copy(std::size_t log_bytes) const { return snapshot_ + (snapshot_ / 8) + log_bytes; }

 private:
  /// A logged event can add a record to the join, a slot to two count windows, and a bin to several histograms.
  static constexpr std::size_t most_growth = 6;

  std::size_t snapshot_ = 0;
  std::size_t largest_part_ = 0;
};

}  // namespace recalld
