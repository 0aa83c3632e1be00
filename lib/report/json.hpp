#pragma once

#include "lib/evaluate/intake.hpp"
#include "lib/report/for_each.hpp"
#include "lib/report/period_row.hpp"

namespace recalld {

/// What a JSON report says besides the view.
struct JsonContext {
  std::string_view mode;
  /// Kinds and addresses.
  std::vector<std::pair<std::string, std::string>> inputs;
  /// Only each window's own figures.
  bool brief = false;
  std::span<const PeriodRow> periods;
  /// Why the figures lack events, in sentences.
  std::vector<std::string> problems;
};

std::string render_json(const View& view, const JsonContext& context, const ForEach& for_each);
/// The answer to a POST of events.
std::string render_json(const Receipt& receipt);

}  // namespace recalld
