#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

namespace recalld {

/// Empty where it is undefined: a zero would make a quiet hour look like a bad model.
using Figure = std::optional<double>;

inline constexpr double z95 = 1.959963984540054;

inline Figure ratio(double part, double whole) { return whole > 0 ? Figure{part / whole} : std::nullopt; }

struct Interval {
  double value = 0;
  double lower = 0;
  double upper = 0;
};

/// Wilson's interval for a share seen in `size` trials.
inline Interval wilson(double share, double size, double z = z95) {
  const double pull = z * z / size;
  const double centre = (share + (pull / 2)) / (1 + pull);
  const double half = std::sqrt(std::max(0.0, (share * (1 - share) * pull) + (pull * pull / 4))) / (1 + pull);
  return {share, share <= 0 ? 0 : std::max(0.0, centre - half), share >= 1 ? 1 : std::min(1.0, centre + half)};
}

/// The 95% interval of a normal estimate, kept within the values that are possible.
inline Interval normal(double value, double variance, double least, double most) {
  const double half = z95 * std::sqrt(std::max(0.0, variance));
  return {value, std::max(least, value - half), std::min(most, value + half)};
}

/// The mean of the figures that are defined.
class Average {
 public:
  void add(Figure figure, double weight = 1) {
    if (!figure) return;
    total_ += *figure * weight;
    weight_ += weight;
  }
  [[nodiscard]] Figure value() const { return ratio(total_, weight_); }

 private:
  double total_ = 0;
  double weight_ = 0;
};

}  // namespace recalld
