#include "lib/event/row.hpp"

#include <algorithm>
#include <set>

namespace recalld {

Layout::Layout(const Mapping& mapping, const Settings& settings) {
  std::set<std::string_view> mapped;
  for (const auto& [field, paths] : mapping.fields) mapped.insert(paths.begin(), paths.end());
  const auto add_column = [&](std::vector<Binding>& columns, const std::string& path) {
    bindings.push_back(columns.emplace_back(Binding{path, cells++}));
  };

  for (std::size_t cell = 0; cell < field_names.size(); ++cell) {
    const auto field = static_cast<Field>(cell);
    const auto found = mapping.fields.find(field);
    if (found == mapping.fields.end()) {
      if (!mapped.contains(field_names[cell])) bindings.push_back({std::string{field_names[cell]}, cell});
    } else if (found->second.size() == 1) {
      bindings.push_back({found->second.front(), cell});
    } else {
      auto& columns = field == Field::id ? id_columns : (field == Field::scores ? score_columns : actual_columns);
      for (const auto& path : found->second) add_column(columns, path);
    }
  }
  if (!mapped.contains("label") && !mapped.contains("score") && !mapping.fields.contains(Field::score)) {
    bindings.push_back({"label", label_cell});
  }

  std::set<std::string> segments{settings.defaults.segments.begin(), settings.defaults.segments.end()};
  for (const auto& [name, model] : settings.models) segments.insert(model.segments.begin(), model.segments.end());
  for (const auto& path : segments) add_column(segment_columns, path);
}

}  // namespace recalld
