#pragma once

#include <stdexcept>

#include "lib/event/csv_split.hpp"
#include "lib/event/row.hpp"

namespace recalld {

/// No row of a file can be read; the message says what would help.
struct UnusableFile : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Finds the header and separator of a CSV file, and passes its records on as rows.
class CsvReader {
 public:
  CsvReader(const Layout& layout, std::size_t line_size, RowSink& sink);

  /// Reads the next part and returns the bytes used; give the rest again, with more. The first part must
  /// hold the header. Throws UnusableFile.
  std::size_t read(std::string_view text, bool last);

  /// Whether the header has a column for that binding's cell.
  [[nodiscard]] bool fills(std::size_t cell) const { return filled_[cell]; }
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }

 private:
  struct Column {
    std::size_t index = 0;
    std::size_t cell = 0;
    bool numeric = false;
  };

  std::size_t find_header(std::string_view text);
  /// Binds the splitter's fields as a header, and returns how many matched.
  std::size_t bind();
  [[nodiscard]] bool names_an_event() const;
  void read_record(std::string_view record, bool valid_utf8);
  /// False once it has rejected the row.
  bool read_cell(const Column& column, Cell& cell);

  const Layout* layout_;
  std::size_t line_size_;
  RowSink* sink_;
  /// The layout's bindings, by lower-case name.
  std::multimap<std::string, Column> wanted_;
  /// How the names of flattened objects' columns start, and whether they are scores.
  std::vector<std::pair<std::string, bool>> prefixes_;
  CsvSplitter splitter_;
  char separator_ = 0;
  std::vector<std::string> header_;
  std::vector<Column> columns_;
  std::vector<bool> filled_;
  /// Columns named as flattened objects are: `scores.cat`, `segments.country`. Here `cell` is where the name starts.
  std::vector<Column> score_columns_;
  std::vector<Column> segment_columns_;
  std::deque<std::string> rewritten_;
  Row row_;
  std::uint64_t line_ = 1;
  bool skipping_ = false;
};

}  // namespace recalld
