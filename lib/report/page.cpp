#include "lib/report/page.hpp"

namespace recalld {

std::string render_page(std::string_view json) {
  constexpr std::string_view slot = R"(id="report">null)";
  const std::string_view page = status_page();
  const std::size_t end = page.find(slot) + slot.size();
  std::string filled{page.substr(0, end - std::string_view{"null"}.size())};
  for (const char character : json) {
    // A name must not be able to end the script element.
    filled += character == '<' ? std::string_view{"\\u003c"} : std::string_view{&character, 1};
  }
  return filled.append(page.substr(end));
}

}  // namespace recalld
