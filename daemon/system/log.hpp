#pragma once

#include <string_view>

namespace recalld::log {

// To standard error. Users' text goes through `shown` first.
void info(std::string_view message);
void warning(std::string_view message);
void error(std::string_view message);

}  // namespace recalld::log
