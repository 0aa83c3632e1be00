#pragma once

#include <string>

namespace recalld {

/// Makes a state folder open again. It keeps all that it can read, and moves the damaged files to a folder inside.
/// Returns an account of what was lost. Throws StateError or std::system_error.
std::string repair(const std::string& path);

}  // namespace recalld
