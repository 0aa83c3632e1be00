#pragma once

// A state file is a mark, a format number, then frames: a length, two checksums and a payload. The first frame is its
// heading. Numbers are little-endian.

#include <cstdint>
#include <optional>
#include <stdexcept>

#include "daemon/system/file.hpp"

namespace recalld {

/// Saved state cannot be used. Nothing was changed.
struct StateError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Heading {
  /// A log's own number; for a snapshot, that of the log which follows it.
  std::uint64_t number = 0;
  /// The size of the log before, so that one cut at the end of a frame does not pass for whole.
  std::uint64_t previous_size = 0;
};

/// The bytes that a state file starts with.
std::string file_start(const Heading& heading);

/// Empties `frame` and leaves room for its header; append the payload, then seal it.
void begin_frame(std::string& frame);
void seal_frame(std::string& frame);

class FrameReader {
 public:
  /// Throws StateError, as `next` does.
  explicit FrameReader(const std::string& path);

  [[nodiscard]] const Heading& heading() const { return heading_; }
  /// The next payload, valid until the next call. Nothing at the end, or at a frame that was not written whole.
  std::optional<std::string_view> next();

  /// The bytes read as whole frames. Less than `size` at the end if the tail is torn.
  [[nodiscard]] std::size_t offset() const { return offset_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[noreturn]] void damaged(std::string_view problem) const;

 private:
  [[nodiscard]] bool rest_is_zeros();

  File file_;
  std::size_t size_;
  std::size_t offset_ = 0;
  Heading heading_;
  std::string payload_;
};

}  // namespace recalld
