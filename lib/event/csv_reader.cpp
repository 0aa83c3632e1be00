#include "lib/event/csv_reader.hpp"

#include <fmt/core.h>

#include <utility>

#include "lib/base/text.hpp"

namespace recalld {
namespace {

constexpr std::size_t most_title_lines = 50;

/// A guess at the flags that a file with these columns needs.
std::string suggest_flags(const std::vector<std::string>& header) {
  const std::vector<std::pair<std::string_view, std::vector<std::string_view>>> hints{
      {"score", {"prob", "score", "conf"}},
      {"actual", {"true", "truth", "actual", "target", "label", "obs", "outcome"}},
      {"predicted", {"pred", "decision"}}};
  std::string flags;
  std::vector<std::string> unused = header;
  for (const auto& [field, words] : hints) {
    const auto column = std::ranges::find_if(unused, [&list = words](const std::string& name) {
      return std::ranges::any_of(list, [&](auto word) { return lowercase(name).find(word) != std::string::npos; });
    });
    if (column != unused.end()) {
      const bool plain = column->find_first_of(" '") == std::string::npos;
      flags += fmt::format(" --field {}={}", field, plain ? shown_name(*column) : shown(*column));
      unused.erase(column);
    } else if (field != "predicted") {
      flags += fmt::format(" --field {}=COLUMN", field);
    }
  }
  return flags;
}

/// "1,234" is a thousand and more in some countries and little over one in others.
bool could_be_thousands(std::string_view text, std::size_t mark) {
  return text.size() - mark == 4 && mark >= 1 && mark <= 3 && text.front() != '0';
}

}  // namespace

CsvReader::CsvReader(const Layout& layout, std::size_t line_size, RowSink& sink)
    : layout_(&layout), line_size_(line_size), sink_(&sink) {
  row_.cells.resize(layout.cells);
  std::vector<bool> numeric(layout.cells);
  for (const Field field : {Field::score, Field::confidence, Field::weight}) numeric[cell_of(field)] = true;
  for (const auto& column : layout.score_columns) numeric[column.cell] = true;
  for (const auto& [path, cell] : layout.bindings) {
    const std::string name = lowercase(trim(path));
    wanted_.emplace(name, Column{0, cell, numeric[cell]});
    if (cell == cell_of(Field::scores) || cell == cell_of(Field::segments))
      prefixes_.emplace_back(name + '.', cell == cell_of(Field::scores));
  }
}

std::size_t CsvReader::bind() {
  header_.assign(splitter_.fields().begin(), splitter_.fields().end());
  columns_.clear();
  score_columns_.clear();
  segment_columns_.clear();
  filled_.assign(layout_->cells, false);
  for (std::size_t index = 0; index < header_.size(); ++index) {
    const std::string name = lowercase(header_[index]);
    for (auto [found, end] = wanted_.equal_range(name); found != end; ++found) {
      const Column& column = found->second;
      if (!filled_[column.cell]) columns_.push_back({index, column.cell, column.numeric});
      filled_[column.cell] = true;
    }
    for (const auto& [prefix, scores] : prefixes_) {
      if (name.starts_with(prefix))
        (scores ? score_columns_ : segment_columns_).push_back({index, prefix.size(), scores});
    }
  }
  if (!score_columns_.empty()) filled_[cell_of(Field::scores)] = true;
  if (!segment_columns_.empty()) filled_[cell_of(Field::segments)] = true;
  return columns_.size() + score_columns_.size();
}

bool CsvReader::names_an_event() const {
  const auto all_found = [&](const std::vector<Layout::Binding>& columns) {
    return !columns.empty() && std::ranges::all_of(columns, [&](const auto& column) { return fills(column.cell); });
  };
  const bool actual = fills(cell_of(Field::actual)) || all_found(layout_->actual_columns);
  return fills(cell_of(Field::score)) || fills(cell_of(Field::scores)) || fills(cell_of(Field::predicted)) ||
         all_found(layout_->score_columns) || (actual && (fills(cell_of(Field::id)) || all_found(layout_->id_columns)));
}

std::size_t CsvReader::find_header(std::string_view text) {
  struct Candidate {
    std::size_t matches = 0;
    std::size_t start = 0;
    std::uint64_t line = 0;
    char separator = 0;
  };
  Candidate best;
  std::vector<std::string> widest;
  std::size_t start = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  // A title may hold a field's name too, so the line that holds the most is the header.
  for (std::uint64_t line = 1; line <= most_title_lines && start < text.size(); ++line) {
    for (const char separator : {',', ';', '\t', '|'}) {
      splitter_.split(text.substr(start, line_size_), separator, true);
      const std::size_t matches = bind();
      if (names_an_event() && matches > best.matches) best = {matches, start, line, separator};
      std::erase(header_, "");
      if (header_.size() > widest.size() + (line > 1 && widest.size() > 1 ? 1 : 0)) widest = header_;
    }
    start = std::min(text.find_first_of("\r\n", start), text.size()) + 1;
    if (start < text.size() && text[start - 1] == '\r' && text[start] == '\n') ++start;
  }
  if (best.matches == 0) {
    throw UnusableFile(fmt::format(
        "no column is a prediction (score, scores, predicted) or an outcome (id with actual). The columns are {}. Map "
        "them, such as:{}",
        shown_list(widest, 50), suggest_flags(widest)));
  }
  separator_ = best.separator;
  const std::size_t length = splitter_.split(text.substr(best.start), separator_, true);
  if (!is_utf8(text.substr(best.start, length))) throw UnusableFile("the file is not UTF-8; save it as UTF-8");
  bind();
  line_ = best.line + splitter_.lines();
  return best.start + length;
}

std::size_t CsvReader::read(std::string_view text, bool last) {
  std::size_t used = separator_ == 0 ? find_header(text) : 0;
  const auto whole_lines = text.substr(0, last ? text.size() : text.find_last_of("\r\n") + 1);
  const bool valid_utf8 = is_utf8(whole_lines);
  while (used < text.size()) {
    if (skipping_) {
      const auto end = text.find_first_of("\r\n", used);
      skipping_ = end == std::string_view::npos;
      used = skipping_ ? text.size() : end;
      continue;
    }
    const auto reach = text.substr(used, line_size_ + 2);
    const bool cut = reach.size() == line_size_ + 2;
    const std::size_t length = splitter_.split(reach, separator_, last || cut);
    if (length == 0) break;
    if (cut && length == reach.size()) {
      sink_->reject(Reason::too_large, line_, "the row is longer than limits.line_size", reach);
      skipping_ = true;
      continue;
    }
    read_record(reach.substr(0, length), valid_utf8);
    line_ += splitter_.lines();
    used += length;
  }
  return used;
}

bool CsvReader::read_cell(const Column& column, Cell& cell) {
  const std::string_view text = splitter_.fields()[column.index];
  const bool missing = text.empty() || text == "NULL" || text == "\\N" || (column.numeric && text == "NA");
  cell.text = {text.data(), missing ? 0 : text.size()};
  cell.kind = missing ? Cell::Kind::null : Cell::Kind::untyped;
  // Under commas only a quoted cell can hold one, and only a number has it as a decimal mark.
  if (missing || (separator_ == ',' && !(column.numeric && splitter_.quoted()))) return true;
  const auto comma = text.find(',');
  if (comma == std::string_view::npos) return true;
  std::string& number = rewritten_.emplace_back(text);
  number[comma] = '.';
  if (!parse_number(number)) return true;
  if (column.cell == cell_of(Field::weight) && separator_ != ';' && could_be_thousands(text, comma)) {
    sink_->reject(Reason::bad_weight, line_,
                  "weight: the comma may mark decimals or thousands; write the number without it", text);
    return false;
  }
  cell.text = number;
  return true;
}

void CsvReader::read_record(std::string_view record, bool valid_utf8) {
  const auto& fields = splitter_.fields();
  const auto blank = [](std::string_view field) { return field.empty(); };
  if (splitter_.misquoted()) {
    sink_->reject(Reason::malformed, line_, "a quote is not closed at the end of its cell", trim_end(record));
    return;
  }
  if (std::ranges::all_of(fields, blank)) return;
  if (!valid_utf8 && !is_utf8(record)) {
    sink_->reject(Reason::bad_encoding, line_, "the row is not UTF-8; save the file as UTF-8", trim_end(record));
    return;
  }
  if (fields.size() != header_.size()) {
    const auto common = static_cast<std::ptrdiff_t>(std::min(fields.size(), header_.size()));
    const bool fits = std::all_of(fields.begin() + common, fields.end(), blank) &&
                      std::all_of(header_.begin() + common, header_.end(), blank);
    if (!fits) {
      sink_->reject(Reason::malformed, line_,
                    fmt::format("the row has {} cells and the header {}", fields.size(), header_.size()),
                    trim_end(record));
      return;
    }
  }
  // Files that were joined end to end repeat their header.
  if (fields.back() == header_.back() && std::ranges::equal(fields, header_)) return;

  row_.scores.clear();
  row_.segments.clear();
  if (!rewritten_.empty()) rewritten_.clear();
  for (const Column& column : columns_) {
    if (!read_cell(column, row_.cells[column.cell])) return;
  }
  const auto read_members = [&](const std::vector<Column>& columns, std::vector<NamedCell>& members) {
    for (const Column& column : columns) {
      members.push_back({std::string_view{header_[column.index]}.substr(column.cell), {}});
      read_cell({column.index, Layout::label_cell, column.numeric}, members.back().cell);
    }
  };
  row_.score_form = ScoreForm::by_name;
  read_members(score_columns_, row_.scores);
  read_members(segment_columns_, row_.segments);
  sink_->add(row_, line_);
}

}  // namespace recalld
