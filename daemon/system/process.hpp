#pragma once

#include <chrono>
#include <stop_token>
#include <vector>

#include "lib/base/time.hpp"
#include "lib/report/process_sample.hpp"

namespace recalld {

inline Instant wall_time() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch())
      .count();
}

/// For intervals; it never jumps.
inline Millis steady_time() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

/// False if it was asked to stop, which also ends the sleep.
bool sleep_for(Millis time, const std::stop_token& stop);

std::uint64_t random_seed();
/// The usual `process_*` series, and the build's.
void add_process_samples(std::vector<ProcessSample>& samples);
/// Writes to standard output, or throws.
void print(std::string_view text);

}  // namespace recalld
