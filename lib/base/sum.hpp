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

  [[nodiscard]] bool is_zero() const { return units_ == 0; }

  template <class Fields> void persist(Fields& fields) {
    auto fours = static_cast<std::int64_t>(units_ >> 64);
    auto ones = static_cast<std::uint8_t>((units_ >> 62) & 3);
    auto fraction = static_cast<std::uint64_t>(units_ & (one - 1));
    fields.sparse(1, fours);
    fields.sparse(2, ones);
    fields.sparse(3, fraction);
    if constexpr (Fields::loading)
      units_ = static_cast<Wide>((static_cast<Bits>(fours) << 64) | (Bits{ones} << 62) | fraction);
  }

 private:
  using Wide = __int128_t;
  using Bits = __uint128_t;
  static constexpr Wide one = Wide{1} << 62;
  static constexpr double scale = 0x1p62;

  Wide units_ = 0;
};

/// A sum with twice a double's digits, for terms too far apart in size for fixed point, such as squares of weights.
/// A large term can be taken out again without taking the small ones with it.
class CompensatedSum {
 public:
  CompensatedSum() = default;
  explicit CompensatedSum(double value) : high_(value) {}

  CompensatedSum& operator+=(const CompensatedSum& other) {
    // Knuth's two-sum gives the rounding error exactly.
    const double sum = high_ + other.high_;
    const double added = sum - high_;
    low_ += ((high_ - (sum - added)) + (other.high_ - added)) + other.low_;
    high_ = sum;
    return *this;
  }
  CompensatedSum operator-(CompensatedSum other) const {
    other.high_ = -other.high_;
    other.low_ = -other.low_;
    return other += *this;
  }

  [[nodiscard]] double value() const { return high_ + low_; }

  template <class Fields> void persist(Fields& fields) {
    fields.sparse(1, high_);
    fields.sparse(2, low_);
  }

 private:
  double high_ = 0;
  double low_ = 0;
};

}  // namespace recalld
