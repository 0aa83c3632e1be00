#pragma once

// A state file is a mark, a format number, then frames: a length, two checksums and a payload. The first frame is its
// heading. Numbers are little-endian.

#include <cstdint>
#include <optional>
#include <stdexcept>

#include "daemon/system/file.hpp"
#include "lib/persist/state_format.hpp"

namespace recalld {

/// Saved state cannot be used. Nothing was changed.
struct StateError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws the StateError for a file that `state repair` can deal with.
[[noreturn]] void refuse_damaged(const std::string& path, std::string_view problem);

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
std::string_view payload_of_frame(std::string_view frame);

/// Appends `payload` to a file as one frame.
void write_frame(const File& file, std::string_view payload);

class FrameReader {
 public:
  /// Throws std::system_error.
  explicit FrameReader(const std::string& path);

  /// Reads the mark and the heading. Throws StateError.
  Heading start();
  /// The next payload, valid until the next call. Nothing at the end, or at a frame that is not whole.
  std::optional<std::string_view> next();
  /// The start of the next payload, unchecked, and the size of all of it.
  std::optional<std::pair<std::string_view, std::size_t>> skim(std::size_t most);
  void seek(std::size_t offset) { offset_ = offset; }
  /// Moves on to the next frame that is whole, or to the end. Returns the bytes passed.
  std::size_t skip_damage();
  /// The same, if only zeros are in the way. Returns whether it moved.
  bool skip_zeros();

  /// Whether the rest is what a crash or a power cut leaves of writes that were under way.
  [[nodiscard]] bool rest_is_torn();
  /// Whether the file holds nothing but zeros.
  [[nodiscard]] bool is_blank() { return first_nonzero(0) == size_; }
  /// What the file is marked as; nothing if that is not one that this recalld reads.
  [[nodiscard]] std::optional<StateFormat> format();
  /// Whether the file is marked as in a format that a later recalld may have written.
  [[nodiscard]] bool is_other_format();
  [[nodiscard]] bool at_end() const { return offset_ == size_; }
  /// Where the next frame starts.
  [[nodiscard]] std::size_t offset() const { return offset_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[noreturn]] void damaged(std::string_view problem = "a frame fails its checksum") const;

 private:
  /// Valid until the next call, and shorter at the end of the file.
  std::string_view read(std::size_t offset, std::size_t count);
  std::size_t first_nonzero(std::size_t from);

  File file_;
  std::size_t size_;
  std::size_t offset_ = 0;
  /// The bytes from `buffered_at_` on.
  std::string buffer_;
  std::size_t buffered_at_ = 0;
};

}  // namespace recalld
