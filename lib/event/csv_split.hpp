#pragma once

// libcsv calls back per byte, at several times the cost of all the rest of an event.

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace recalld {

/// Cuts CSV records into fields, by RFC 4180, with any of the three line endings.
class CsvSplitter {
 public:
  /// Splits the record that `text` starts with. Returns its length with its line ending, or 0 if it may go on.
  std::size_t split(std::string_view text, char separator, bool last);

  /// Without quotes, or the blanks around them. They last until the next call.
  [[nodiscard]] const std::vector<std::string_view>& fields() const { return fields_; }
  [[nodiscard]] std::size_t lines() const { return lines_; }
  [[nodiscard]] bool quoted() const { return quoted_; }
  /// A quote was not closed where a field ends. The record is then its first line alone.
  [[nodiscard]] bool misquoted() const { return misquoted_; }

 private:
  /// Reads the field whose quote is at `at`, and returns the position after it.
  std::size_t read_quoted(std::string_view text, std::size_t at, char separator);

  std::vector<std::string_view> fields_;
  std::deque<std::string> unescaped_;
  std::size_t lines_ = 0;
  bool quoted_ = false;
  bool misquoted_ = false;
};

}  // namespace recalld
