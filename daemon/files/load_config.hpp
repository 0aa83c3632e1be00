#pragma once

#include "lib/settings/config.hpp"

namespace recalld {

/// Reads a config file, if one is named, and the reference files that it names. Throws ConfigError.
Config load_config(const std::string& path, const Overrides& overrides);

}  // namespace recalld
