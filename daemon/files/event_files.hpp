#pragma once

#include <functional>

#include "lib/event/row.hpp"

namespace recalld {

/// Reads files of JSON or CSV, gzipped or not, and passes on their rows. `-` is standard input.
class EventFiles {
 public:
  using AfterPart = std::function<void(bool last)>;

  /// Throws if one does not exist, before any is read.
  EventFiles(std::vector<std::string> paths, const Layout& layout, const Limits& limits);

  /// Calls `after_part` every few thousand rows, and with `last` at each file's end. Throws if a file cannot be read at
  /// all.
  void read(RowSink& sink, const AfterPart& after_part);
  /// The file being read.
  [[nodiscard]] const std::string& current() const { return current_; }
  /// Says which mapped columns no file had; empty if all were found.
  [[nodiscard]] std::string missing_columns() const;

 private:
  void read_file(const std::string& path, RowSink& sink, const AfterPart& after_part);
  void show_progress(std::size_t bytes);

  std::vector<std::string> paths_;
  const Layout* layout_;
  std::size_t line_size_;
  /// By cell: whether some file may have filled it.
  std::vector<bool> found_;
  std::vector<std::string> columns_;
  std::vector<std::string> missing_;
  std::string current_;
  std::size_t total_bytes_ = 0;
  std::size_t done_bytes_ = 0;
  Millis show_at_;
  bool shown_ = false;
};

}  // namespace recalld
