#pragma once

// Rows of a fixed size, for events and records, which are too many to tag field by field.
//
// A codec is one function for both directions: `item.time = bits(item.time, 44)` for each member, from the lowest bit
// on. It fixes the stored layout, whatever the struct looks like in memory.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <ranges>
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

/// Whether an item lies in memory just as its row does, bit for bit, so that a list of them can be copied whole.
template <class Item> bool lies_as_its_row() {
  if constexpr (std::is_arithmetic_v<Item>) {
    return true;
  } else if constexpr (sizeof(Item) != Item::row_bytes) {
    return false;
  } else {
    static const bool same =
        std::ranges::all_of(std::views::iota(std::size_t{0}, 8 * sizeof(Item)), [](std::size_t bit) {
          std::array<char, sizeof(Item)> row{};
          row[bit / 8] = static_cast<char>(1U << (bit % 8));
          RowBits<sizeof(Item), true> bits{row.data()};
          Item item{};
          item.code(bits);
          return std::memcmp(row.data(), &item, sizeof item) == 0;  // NOLINT(bugprone-suspicious-memory-comparison)
        });
    return same;
  }
}

}  // namespace recalld
