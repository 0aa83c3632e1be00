#pragma once

#include <memory>

#include "lib/event/row.hpp"

namespace recalld {

/// Finds the objects in JSON Lines, indented JSON or arrays of objects, and passes each on as a row.
class JsonReader {
 public:
  /// This many bytes after the text given to `read` must be readable.
  static constexpr std::size_t padding = 320;

  JsonReader(const Layout& layout, std::size_t line_size, RowSink& sink);
  JsonReader(const JsonReader&) = delete;
  JsonReader& operator=(const JsonReader&) = delete;
  ~JsonReader();

  /// Reads a whole message, which needs no padding. Lines count from 1.
  void read_message(std::string_view message);
  /// Reads the next part of a stream and returns the bytes used; give the rest again, with more.
  std::size_t read(std::string_view text, bool last);

 private:
  class ObjectParser;

  /// Reads the object or bad line that `text` starts with. Returns its length, or 0 if it may go on.
  std::size_t read_item(std::string_view text, bool last);
  std::size_t skip_separators(std::string_view text);
  void parse(std::string_view object);

  std::unique_ptr<ObjectParser> parser_;
  std::size_t line_size_;
  RowSink* sink_;
  std::string padded_;
  std::uint64_t line_ = 1;
  bool in_array_ = false;
  /// Inside a line that was rejected for its length.
  bool skipping_ = false;
};

}  // namespace recalld
