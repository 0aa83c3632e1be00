#pragma once

#include <functional>

namespace recalld {

/// Calls `work(index)` for each index below a count, in any order and on any threads, and returns when all have.
using ForEach = std::function<void(std::size_t count, const std::function<void(std::size_t)>& work)>;

}  // namespace recalld
