#pragma once

#include <functional>

#include "lib/event/row.hpp"

namespace recalld {

/// Reads files of JSON or CSV, gzipped or not, and passes on their rows. `-` is standard input.
class EventFiles {
 public:
  /// Throws if one does not exist, before any is read.
  EventFiles(std::vector<std::string> paths, const Layout& layout, const Limits& limits);

  /// Calls `after_part(path)` every few thousand rows and at each file's end. Throws if a file cannot be read at all.
  void read(RowSink& sink, const std::function<void(const std::string&)>& after_part);
  /// The file being read.
  [[nodiscard]] const std::string& current() const { return current_; }
  /// Says which mapped columns no file had; empty if all were found.
  [[nodiscard]] std::string missing_columns() const;

 private:
  void read_file(const std::string& path, RowSink& sink, const std::function<void(const std::string&)>& after_part);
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

/// Sums rejected rows up by cause, for the end of a run.
class RejectionTally {
 public:
  void add(const std::string& path, std::span<const Rejection> rejections);
  void count(Reason reason, std::uint64_t rows) { causes_[reason].rows += rows; }
  /// Empty if nothing was rejected.
  [[nodiscard]] std::string text() const;

 private:
  struct Cause {
    std::uint64_t rows = 0;
    std::string first;
  };
  std::map<Reason, Cause> causes_;
};

}  // namespace recalld
