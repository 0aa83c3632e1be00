#pragma once

#include <cmath>
#include <cstdint>

namespace recalld {

/// A sum in 128-bit fixed point. What is added can be taken out exactly, and order does not matter.
class Sum {
 public:
  Sum() = default;
  /// `value` must be below 2^63 in size; it is kept to 2^-62.
  explicit Sum(double value) {
    if (std::abs(value) < 2) [[likely]] {
      units_ = static_cast<std::int64_t>(value * scale);
      return;
    }
    const auto whole = static_cast<std::int64_t>(value);
    units_ = (Wide{whole} * one) + static_cast<std::int64_t>((value - static_cast<double>(whole)) * scale);
  }

  // Unsigned arithmetic, since the sums of another process's summary are not ours to bound.
  Sum& operator+=(const Sum& other) {
    units_ = static_cast<Wide>(static_cast<Bits>(units_) + static_cast<Bits>(other.units_));
    return *this;
  }
  Sum operator-(const Sum& other) const {
    Sum difference;
    difference.units_ = static_cast<Wide>(static_cast<Bits>(units_) - static_cast<Bits>(other.units_));
    return difference;
  }

  [[nodiscard]] double value() const { return static_cast<double>(units_) / scale; }

  template <class Archive> void save(Archive& archive) const {
    archive(static_cast<std::int64_t>(units_ >> 64), static_cast<std::uint8_t>((units_ >> 62) & 3),
            static_cast<std::uint64_t>(units_ & (one - 1)));
  }
  template <class Archive> void load(Archive& archive) {
    std::int64_t high = 0;
    std::uint8_t middle = 0;
    std::uint64_t fraction = 0;
    archive(high, middle, fraction);
    units_ = static_cast<Wide>((static_cast<Bits>(high) << 64) | (Bits{middle} << 62) | fraction);
  }

 private:
  using Wide = __int128_t;
  using Bits = __uint128_t;
  static constexpr Wide one = Wide{1} << 62;
  static constexpr double scale = 0x1p62;

  Wide units_ = 0;
};

}  // namespace recalld
