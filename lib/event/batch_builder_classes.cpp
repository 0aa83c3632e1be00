// The cells of a row that name classes, or are one per class.

#include <fmt/core.h>

#include "lib/base/text.hpp"
#include "lib/event/batch_builder.hpp"
#include "lib/event/read_finite.hpp"

namespace recalld {
namespace {

bool is_nan(std::string_view text) { return text == "NaN" || text == "nan" || text == "NAN"; }

}  // namespace

bool BatchBuilder::read_class_name(std::string_view field, const Cell& cell, NameId& name) {
  if (is_nan(cell.text)) return true;
  if (cell.kind == Cell::Kind::nested || cell.text.size() > longest_name) {
    return refuse(Reason::bad_class, field, cell.text, "one class: text, a number or a boolean, of at most 255 bytes");
  }
  // numpy's savetxt writes the class 1 as 1.000000000000000000e+00.
  const bool exponent = cell.kind == Cell::Kind::literal || cell.text.find("e+0") != std::string_view::npos;
  if (double number = 0;
      exponent && cell.text.find_first_of("eE") != std::string_view::npos && read_finite(cell, number)) {
    name = names_.intern(fmt::format("{}", number));
  } else {
    name = names_.intern(class_name(cell.text));
  }
  return true;
}

std::string_view BatchBuilder::column_class(const std::vector<Layout::Binding>& columns, std::size_t index) const {
  const auto& classes = models_[model_].settings->classes;
  const auto names_a_class = [&](const Layout::Binding& column) {
    return std::ranges::count(classes, class_name(column.path)) > 0;
  };
  const bool by_position =
      classes.size() == columns.size() && !(names_a_class(columns.front()) && names_a_class(columns.back()));
  return by_position ? std::string_view{classes[index]} : class_name(columns[index].path);
}

bool BatchBuilder::read_scores(Row& row, Details& details) {
  const auto& columns = layout_.score_columns;
  if (!columns.empty()) {
    const bool by_position = column_class(columns, 0) != class_name(columns.front().path) ||
                             column_class(columns, columns.size() - 1) != class_name(columns.back().path);
    row.score_form = by_position ? ScoreForm::by_position : ScoreForm::by_name;
    for (const auto& column : columns) row.scores.push_back({column.path, row.cells[column.cell]});
  }
  if (const Cell& cell = row[Field::scores]; cell.given()) {
    return refuse(
        Reason::bad_score, "scores", cell.text,
        R"(one score per class: an object, a list of numbers, a list of {"label","score"}, or a column each)");
  }
  if (std::ranges::none_of(row.scores, [](const NamedCell& score) { return score.cell.kind > Cell::Kind::null; }))
    return true;
  if (row.scores.size() < 2 || row.scores.size() > limits().classes) {
    return refuse(row.scores.size() < 2 ? Reason::bad_score : Reason::over_limit, "scores",
                  std::to_string(row.scores.size()),
                  "as many scores as classes, from 2 to limits.classes; a lone score goes in `score`");
  }

  details.form = row.score_form;
  details.scores_at = static_cast<std::uint32_t>(batch_.scores.size());
  details.score_count = static_cast<std::uint32_t>(row.scores.size());
  for (const auto& [name, cell] : row.scores) {
    if (!read_finite(cell, batch_.scores.emplace_back()))
      return refuse(Reason::bad_score, "scores", cell.text, "a finite number for each class");
  }
  if (details.form == ScoreForm::by_position) return true;

  // Most lines name their classes as the line before did, and share its list.
  const auto same_name = [&](const NamedCell& score, NameId name) { return score.name == names_[name]; };
  if (!std::ranges::equal(row.scores, last_score_names_, same_name)) {
    last_score_names_.clear();
    for (const auto& score : row.scores) {
      if (score.name.empty() || score.name.size() > longest_name) {
        last_score_names_.clear();
        return refuse(Reason::bad_class, "scores", score.name, "a class name of 1 to 255 bytes");
      }
      last_score_names_.push_back(names_.intern(class_name(score.name)));
    }
    last_score_names_at_ = static_cast<std::uint32_t>(batch_.name_lists.size());
    batch_.name_lists.insert(batch_.name_lists.end(), last_score_names_.begin(), last_score_names_.end());
  }
  details.score_names_at = last_score_names_at_;
  return true;
}

bool BatchBuilder::read_one_hot(const Row& row, NameId& actual) {
  const auto& columns = layout_.actual_columns;
  std::optional<std::size_t> hot;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const Cell& cell = row.cells[columns[index].cell];
    NameId value = no_name;
    if (!read_class("actual", cell, value)) return false;
    if (value == no_name || value == class_zero) continue;
    if (value != class_one || hot)
      return refuse(Reason::bad_class, "actual", cell.text, "1 in one of the one-hot columns and 0 in the others");
    hot = index;
  }
  if (!hot) return true;
  const bool beside_scores = layout_.score_columns.size() == columns.size();
  actual = names_.intern(column_class(beside_scores ? layout_.score_columns : columns, *hot));
  return true;
}

}  // namespace recalld
