#pragma once

#include <fast_float/fast_float.h>

#include <cmath>

#include "lib/event/row.hpp"

namespace recalld {

/// False unless the whole cell is one finite number.
[[gnu::always_inline]] inline bool read_finite(const Cell& cell, double& number) {
  // What std::from_chars uses inside, but inlined, at half the cost.
  const char* end = cell.text.data() + cell.text.size();
  const auto result = fast_float::from_chars(cell.text.data() + (cell.text.starts_with('+') ? 1 : 0), end, number);
  return result.ec == std::errc{} && result.ptr == end && std::isfinite(number);
}

}  // namespace recalld
