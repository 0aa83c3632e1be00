#pragma once

#include <atomic>
#include <string_view>

#include "lib/base/time.hpp"

namespace recalld::log {

// To standard error. Users' text goes through `shown` first.
void info(std::string_view message);
void warning(std::string_view message);
void error(std::string_view message);

/// Keeps a message that may repeat without end to one in ten seconds. Any thread may ask.
class Throttle {
 public:
  [[nodiscard]] bool allows();

 private:
  std::atomic<Millis> quiet_until_ = 0;
};

}  // namespace recalld::log
