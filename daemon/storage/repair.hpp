#pragma once

#include "lib/settings/settings.hpp"

namespace recalld {

/// Makes a state folder open again. It keeps all that it can read, and moves the damaged files to a folder inside.
/// Returns an account of what was lost. Throws StateError or std::system_error.
///
/// `settings` are used only if the folder's own are lost.
std::string repair(const std::string& path, const Settings& settings = {});

}  // namespace recalld
