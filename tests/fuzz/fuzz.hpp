#pragma once

#include "lib/base/text.hpp"
#include "lib/report/csv.hpp"
#include "lib/report/json.hpp"
#include "lib/report/table.hpp"
#include "tests/unit/rig.hpp"

namespace recalld {

inline void expect_text(std::string_view text) {
  if (!is_utf8(text)) std::abort();
}

/// A message must also stay on its line of the log.
inline void expect_line(std::string_view text) {
  expect_text(text);
  if (std::ranges::any_of(text, [](char byte) { return static_cast<unsigned char>(byte) < ' '; })) std::abort();
}

/// The view in every form that a user can ask for.
inline std::string reports_of(const View& view) {
  std::vector<PeriodRow> rows;
  for (const ModelView& model : view.models) {
    for (const VersionView& version : model.versions) {
      if (version.windows.empty()) return "";
      const auto& window = version.windows.front();
      rows.emplace_back(*model.schema, version.name, Period{},
                        Figures::of(*model.schema, version, window, window.examples.summary()));
    }
  }
  return render_prometheus(view, {}, in_turn) + render_json(view, {}, in_turn) + render_table(view, {}) +
         render_csv(rows);
}

}  // namespace recalld
