#pragma once

namespace recalld {

inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  // Without this, GCC takes a function of prefetches for one that does nothing, and removes its calls.
  asm volatile("");
}

}  // namespace recalld
