#pragma once

// Rows of a fixed size, for events and records, which are too many to tag field by field.
//
// A codec is one function for both directions: `item.time = bits(item.time, 44)` for each member, from the lowest bit
// on. It fixes the stored layout, whatever the struct looks like in memory.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace recalld {

template <std::size_t Bytes, bool Loading> class RowBits {
 public:
  RowBits() = default;
  explicit RowBits(const char* row) { std::memcpy(words_.data(), row, Bytes); }
  void copy_to(char* row) const { std::memcpy(row, words_.data(), Bytes); }

  /// Stores `value` and returns it, or returns what is stored. No member may cross a multiple of 64 bits.
  template <class Value> Value operator()(Value value, unsigned width = 8 * sizeof(Value)) {
    std::uint64_t& word = words_[at_ / 64];
    const unsigned shift = at_ % 64;
    at_ += width;
    if constexpr (!Loading) {
      word |= (code_of(value) << (64 - width)) >> (64 - width - shift);
      return value;
    } else if constexpr (std::is_floating_point_v<Value>) {
      return std::bit_cast<double>(word);
    } else {
      using Word = std::conditional_t<std::is_signed_v<Value>, std::int64_t, std::uint64_t>;
      return static_cast<Value>(static_cast<Word>(word << (64 - width - shift)) >> (64 - width));
    }
  }

 private:
  static std::uint64_t code_of(double value) { return std::bit_cast<std::uint64_t>(value); }
  template <class Value> static std::uint64_t code_of(Value value) { return static_cast<std::uint64_t>(value); }

  std::array<std::uint64_t, (Bytes + 7) / 8> words_{};
  unsigned at_ = 0;
};

}  // namespace recalld
