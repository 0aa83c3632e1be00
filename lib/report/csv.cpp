#include "lib/report/csv.hpp"

#include <fmt/core.h>

#include "lib/base/text.hpp"

namespace recalld {
namespace {

/// A user's text as a cell that no spreadsheet runs as a formula.
std::string text_cell(std::string_view text) {
  const bool runs = !text.empty() &&
                    (std::string_view{"=+-@"}.find(text.front()) != std::string_view::npos || is_blank(text.front()));
  std::string cell = runs ? "'" : "";
  for (const char character : text) cell.append(character == '"' ? 2 : 1, character);
  return text.find_first_of(",;\t\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

template <class Visit> void for_each_column(const Visit& visit) {
  for (std::size_t gauge = 0; gauge < gauges.size(); ++gauge) {
    if (!gauges[gauge].labels[0].empty()) continue;
    for (std::size_t bound = 0; bound < (gauges[gauge].interval ? bound_suffixes.size() : 1); ++bound)
      visit(gauge, bound);
  }
}

}  // namespace

std::string render_csv(std::span<const PeriodRow> periods) {
  std::string text = "model,version,start,end";
  for_each_column([&](std::size_t gauge, std::size_t bound) { text += ',' + Sample{gauge, bound}.name(); });
  text += ",recall_drop\n";
  for (const PeriodRow& row : periods) {
    text += fmt::format("{},{},{},{}", text_cell(row.model), text_cell(row.version), row.start, row.end);
    for_each_column([&](std::size_t gauge, std::size_t bound) {
      text += ',';
      if (const Figure value = row.get(gauge, bound)) text += fmt::format("{}", *value);
    });
    text += row.dropped ? ",1\n" : ",0\n";
  }
  return text;
}

}  // namespace recalld
