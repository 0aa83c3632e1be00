#pragma once

// Archives for cereal, whose own binary ones write every number at full width and trust every length.
// Heavy: include it only where something is saved or loaded.

#include <cereal/cereal.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <cmath>
#include <cstring>
#include <span>

#include "lib/base/bytes.hpp"

namespace recalld {

class Writer : public cereal::OutputArchive<Writer, cereal::AllowEmptyClassElision> {
 public:
  /// Appends to `buffer`. With a sink, the buffer is passed on and emptied as it fills.
  explicit Writer(std::string& buffer, ByteSink sink = {})
      : OutputArchive(this), buffer_(&buffer), sink_(std::move(sink)) {}

  void bytes(const void* data, std::size_t size) {
    if (size > 0) buffer_->append(static_cast<const char*>(data), size);
    if (sink_ && buffer_->size() >= piece_size) flush();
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

  /// A vector of structs with no padding, as they lie in memory.
  template <class Item> void plain(const std::vector<Item>& items) {
    varint(items.size());
    bytes(items.data(), items.size() * sizeof(Item));
  }

  void flush() {
    if (!buffer_->empty()) sink_(*buffer_);
    buffer_->clear();
  }

 private:
  std::string* buffer_;
  ByteSink sink_;
};

class Reader : public cereal::InputArchive<Reader, cereal::AllowEmptyClassElision> {
 public:
  explicit Reader(std::string_view bytes) : InputArchive(this), rest_(bytes), longest_(bytes.size()) {}
  /// `size` is at least the number of bytes that the source will give.
  Reader(ByteSource source, std::size_t size) : InputArchive(this), source_(std::move(source)), longest_(size) {}

  void bytes(void* data, std::size_t size) {
    for (auto* out = static_cast<char*>(data); size > 0;) {
      if (rest_.empty()) refill();
      const std::size_t count = rest_.copy(out, size);
      rest_.remove_prefix(count);
      out += count;
      size -= count;
    }
  }

  std::uint64_t varint() {
    if (rest_.empty() || static_cast<std::uint8_t>(rest_.front()) >= 0x80) return long_varint();
    const auto value = static_cast<std::uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return value;
  }

  std::size_t length() {
    const std::uint64_t value = varint();
    if (value > longest_) throw FormatError("a list is longer than the data");
    return value;
  }

  template <class Item> void plain(std::vector<Item>& items) {
    items.resize(length());
    bytes(items.data(), items.size() * sizeof(Item));
  }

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
};

template <class Number>
  requires std::is_arithmetic_v<Number>
void save(Writer& writer, const Number& value) {
  if constexpr (std::is_floating_point_v<Number>) {
    // Most weights are small whole numbers.
    const bool whole = !std::signbit(value) && value < 0x1p40 && value == std::floor(value);
    writer.varint(whole ? static_cast<std::uint64_t>(value) + 1 : 0);
    if (!whole) writer.bytes(&value, sizeof value);
  } else if constexpr (std::is_signed_v<Number>) {
    writer.varint((static_cast<std::uint64_t>(value) << 1) ^ (value < 0 ? ~std::uint64_t{0} : 0));
  } else {
    writer.varint(value);
  }
}

template <class Number>
  requires std::is_arithmetic_v<Number>
void load(Reader& reader, Number& value) {
  const std::uint64_t code = reader.varint();
  if constexpr (std::is_floating_point_v<Number>) {
    value = static_cast<Number>(code - 1);
    if (code == 0) reader.bytes(&value, sizeof value);
  } else if constexpr (std::is_signed_v<Number>) {
    value = static_cast<Number>((code >> 1) ^ (0 - (code & 1)));
  } else {
    value = static_cast<Number>(code);
  }
}

template <class Size> void save(Writer& writer, const cereal::SizeTag<Size>& tag) { writer.varint(tag.size); }
template <class Size> void load(Reader& reader, cereal::SizeTag<Size>& tag) { tag.size = reader.length(); }
template <class Data> void save(Writer& writer, const cereal::BinaryData<Data>& data) {
  writer.bytes(data.data, data.size);
}
template <class Data> void load(Reader& reader, cereal::BinaryData<Data>& data) { reader.bytes(data.data, data.size); }
template <class Value> void save(Writer& writer, const cereal::NameValuePair<Value>& pair) { writer(pair.value); }
template <class Value> void load(Reader& reader, cereal::NameValuePair<Value>& pair) { reader(pair.value); }

template <class Value> std::string to_bytes(const Value& value) {
  std::string bytes;
  Writer{bytes}(value);
  return bytes;
}

template <class Value> Value from_bytes(std::string_view bytes) {
  Value value{};
  Reader{bytes}(value);
  return value;
}

}  // namespace recalld

CEREAL_SETUP_ARCHIVE_TRAITS(recalld::Reader, recalld::Writer)
