#pragma once

// A sample of ids, chosen by hash. Each level keeps 84% of the one before.

#include <array>
#include <cmath>
#include <cstdint>

namespace recalld {

/// At this level the sample is empty.
inline constexpr unsigned last_sample_level = 63;

inline double sample_ratio_at(unsigned level) {
  static const auto ratios = [] {
    std::array<double, last_sample_level + 1> table{};
    for (unsigned step = 0; step < last_sample_level; ++step) table[step] = std::exp2(-static_cast<double>(step) / 4);
    return table;
  }();
  return ratios[level];
}

inline bool is_sampled(std::uint64_t key, double ratio) {
  // Mixed again, or a sample would crowd into part of the index.
  return static_cast<double>((key * 0x9E3779B97F4A7C15U) >> 32) < ratio * 0x1p32;
}

}  // namespace recalld
