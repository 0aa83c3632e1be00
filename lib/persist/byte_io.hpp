#pragma once

// Numbers and text as bytes, written and read a piece at a time.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "lib/base/bytes.hpp"

namespace recalld {

static_assert(std::endian::native == std::endian::little);

/// Most weights are small whole numbers, which take less room as integers.
inline bool is_small_whole(double value) {
  return !std::signbit(value) && value < 0x1p40 && value == static_cast<double>(static_cast<std::int64_t>(value));
}

class ByteWriter {
 public:
  /// Appends to `buffer`. With a sink, the buffer is passed on and emptied as it fills.
  explicit ByteWriter(std::string& buffer, ByteSink sink = {}) : buffer_(&buffer), sink_(std::move(sink)) {}

  void bytes(const void* data, std::size_t size) {
    if (size > 0) buffer_->append(static_cast<const char*>(data), size);
    if (sink_ && buffer_->size() >= piece_size) flush();
  }
  /// Appends `size` bytes for the caller to fill.
  char* extend(std::size_t size) {
    if (sink_ && buffer_->size() >= piece_size) flush();
    buffer_->resize(buffer_->size() + size);
    return buffer_->data() + buffer_->size() - size;
  }

  void varint(std::uint64_t value) {
    if (value >= 0x80) {
      std::array<char, 10> code{};
      std::size_t size = 0;
      for (; value >= 0x80; value >>= 7) code[size++] = static_cast<char>(value | 0x80);
      buffer_->append(code.data(), size);
    }
    buffer_->push_back(static_cast<char>(value));
  }
  void zigzag(std::int64_t value) {
    varint((static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63));
  }
  /// A small whole number as one more than itself; any other as 0 and then its bytes.
  template <class Real> void real(Real value) {
    const bool whole = is_small_whole(value);
    varint(whole ? static_cast<std::uint64_t>(value) + 1 : 0);
    if (!whole) bytes(&value, sizeof value);
  }
  void text(std::string_view value) {
    varint(value.size());
    bytes(value.data(), value.size());
  }

  void flush() {
    if (!buffer_->empty()) sink_(*buffer_);
    buffer_->clear();
  }

 private:
  std::string* buffer_;
  ByteSink sink_;
};

/// Each call throws FormatError if the bytes do not hold what is asked for.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes), longest_(bytes.size()) {}
  /// `size` is at least the number of bytes that the source will give.
  ByteReader(ByteSource source, std::size_t size) : source_(std::move(source)), longest_(size) {}

  void bytes(void* data, std::size_t size) {
    for (auto* out = static_cast<char*>(data); size > 0;) {
      if (rest_.empty()) refill();
      const std::size_t count = rest_.copy(out, size);
      rest_.remove_prefix(count);
      out += count;
      size -= count;
    }
  }
  /// The next `size` bytes, until the next call.
  std::string_view view(std::size_t size) {
    if (size <= rest_.size()) return std::exchange(rest_, rest_.substr(size)).substr(0, size);
    require(size <= longest_, "a list is longer than the data");
    joined_.resize(size);
    bytes(joined_.data(), size);
    return joined_;
  }
  template <class Plain> Plain plain() {
    Plain value{};
    bytes(&value, sizeof value);
    return value;
  }

  std::uint64_t varint() {
    if (rest_.empty() || static_cast<std::uint8_t>(rest_.front()) >= 0x80) return long_varint();
    const auto value = static_cast<std::uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return value;
  }
  std::int64_t zigzag() {
    const std::uint64_t code = varint();
    return static_cast<std::int64_t>((code >> 1) ^ (0 - (code & 1)));
  }
  template <class Real> Real real() {
    const std::uint64_t code = varint();
    return code == 0 ? plain<Real>() : static_cast<Real>(code - 1);
  }
  std::size_t length() {
    const std::uint64_t value = varint();
    require(value <= longest_, "a list is longer than the data");
    return value;
  }
  /// Valid until the next call.
  std::string_view text() { return view(length()); }

  [[nodiscard]] bool at_end() {
    if (rest_.empty() && source_) rest_ = source_();
    return rest_.empty();
  }
  void skip_piece() { rest_ = {}; }

 private:
  std::uint64_t long_varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      if (rest_.empty()) refill();
      const auto byte = static_cast<std::uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    throw FormatError("a number is too long");
  }

  void refill() { require(!at_end(), "the data ends early"); }

  ByteSource source_;
  std::string_view rest_;
  std::size_t longest_;
  /// For what spans pieces.
  std::string joined_;
};

}  // namespace recalld
