#include "daemon/system/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include "daemon/system/process.hpp"

namespace recalld::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made{"recalld", std::make_shared<spdlog::sinks::stderr_color_sink_mt>()};
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$: %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

}  // namespace

void info(std::string_view message) { logger().info(message); }
void warning(std::string_view message) { logger().warn(message); }
void error(std::string_view message) { logger().error(message); }

bool Throttle::allows() {
  const Millis now = steady_time();
  if (now < quiet_until_) return false;
  quiet_until_ = now + (10 * second);
  return true;
}

}  // namespace recalld::log
