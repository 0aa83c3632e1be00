#pragma once

#include <string>

namespace recalld {

/// The status page, which fetches its data.
std::string_view status_page();
/// The status page with a JSON report inside it, which needs nothing else.
std::string render_page(std::string_view json);

}  // namespace recalld
