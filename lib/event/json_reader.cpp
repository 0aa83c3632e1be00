#include "lib/event/json_reader.hpp"

#include "lib/base/text.hpp"
#include "lib/event/json_object.hpp"

namespace recalld {
namespace {

constexpr std::size_t unfinished = std::string_view::npos;
constexpr std::size_t broken = 0;
/// A scan of many lines has a set-up cost, and its tables should fit the cache.
constexpr std::size_t least_scan = 1024;
constexpr std::size_t scan_size = 32 << 10;
constexpr std::size_t least_in_place = 2 * scan_size;

/// The length of the object that `text` starts with, which may span lines.
std::size_t object_length(std::string_view text) {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char character = text[at];
    if (character == '\n') {
      // An object that starts a line is the next event: the one before was cut short.
      if (in_string || text.substr(at + 1).starts_with('{')) return broken;
    } else if (in_string) {
      if (character == '\\') ++at;
      in_string = character != '"';
    } else if (character == '"') {
      in_string = true;
    } else if (character == '{') {
      ++depth;
    } else if (character == '}' && --depth == 0) {
      return at + 1;
    }
  }
  return unfinished;
}

}  // namespace

class JsonReader::ObjectParser : public JsonObjectParser {
 public:
  using JsonObjectParser::JsonObjectParser;
  /// Bytes that searches for an object's end may still waste, which keeps reading linear.
  std::size_t search_allowance = 0;
};

JsonReader::JsonReader(const Layout& layout, std::size_t line_size, RowSink& sink)
    : parser_(std::make_unique<ObjectParser>(layout)), line_size_(line_size), sink_(&sink) {}

JsonReader::~JsonReader() = default;

void JsonReader::read_message(std::string_view message) {
  line_ = 1;
  in_array_ = skipping_ = false;
  // The end of a long message is padding enough for the rest of it.
  if (message.size() > least_in_place) message.remove_prefix(read(message.substr(0, message.size() - padding), false));
  if (padded_.size() < message.size() + padding) padded_.resize(message.size() + padding);
  message.copy(padded_.data(), message.size());
  read({padded_.data(), message.size()}, true);
}

std::size_t JsonReader::read(std::string_view text, bool last) {
  parser_->search_allowance = 4 * text.size();
  std::size_t used = 0;
  std::size_t scanned = 0;
  while (true) {
    if (skipping_) {
      used = std::min(text.find('\n', used), text.size());
      skipping_ = used == text.size();
    }
    used += skip_separators(text.substr(used));
    if (used >= scanned) {
      const auto lines = text.substr(used, scan_size);
      const std::size_t whole = last && used + lines.size() == text.size() ? lines.size() : lines.rfind('\n') + 1;
      scanned = used + (whole == 0 ? lines.size() : whole);
      parser_->scan(lines.substr(0, in_array_ || whole < least_scan ? 0 : whole));
    }
    const std::size_t length = used == text.size() ? 0 : read_item(text.substr(used), last);
    if (length == 0) return used;
    used += length;
  }
}

std::size_t JsonReader::skip_separators(std::string_view text) {
  std::size_t at = 0;
  for (; at < text.size() && text[at] != '{'; ++at) {
    const char character = text[at];
    if (character == '\n') {
      ++line_;
    } else if (character == '[' && !in_array_) {
      const auto next = text.find_first_not_of(" \t\r\n", at + 1);
      if (next != std::string_view::npos && text[next] != '{' && text[next] != ']') break;
      in_array_ = true;
    } else if (character == ']' && in_array_) {
      in_array_ = false;
    } else if (text.substr(at).starts_with(byte_order_mark)) {
      at += byte_order_mark.size() - 1;
    } else if (!is_blank(character) && (character != ',' || !in_array_)) {
      break;
    }
  }
  return at;
}

std::size_t JsonReader::read_item(std::string_view text, bool last) {
  const bool is_object = text.front() == '{';
  const std::string_view reach = text.substr(0, line_size_ + 1);
  const bool may_go_on = !last && reach.size() <= line_size_;
  const auto line_end = [&] { return in_array_ && !is_object ? reach.find_first_of("{]\n") : reach.find('\n'); };

  if (is_object && !in_array_) [[likely]] {
    const auto end = line_end();
    if (end == std::string_view::npos && may_go_on) return 0;
    if (const auto line = trim_end(reach.substr(0, end));
        line.back() == '}' && line.size() <= line_size_ &&
        (end != std::string_view::npos || text.size() == reach.size())) {
      parse(line);
      return line.size();
    }
  }
  if (is_object && parser_->search_allowance > 0) {
    const std::size_t length = object_length(reach);
    if (length == unfinished && may_go_on) return 0;
    if (length != unfinished && length != broken) {
      const auto object = text.substr(0, length);
      const auto newlines = static_cast<std::uint64_t>(std::ranges::count(object, '\n'));
      if (in_array_ || newlines > 0) {
        parse(object);
        line_ += newlines;
        return length;
      }
    } else if (length == unfinished) {
      parser_->search_allowance -= std::min(parser_->search_allowance, reach.size());
    }
  }

  const auto end = line_end();
  if (end == std::string_view::npos && may_go_on) return 0;
  const auto line = reach.substr(0, end);
  if (line.size() > line_size_) {
    sink_->reject(Reason::too_large, line_, "the line is longer than limits.line_size", line);
    skipping_ = true;
  } else if (!is_utf8(line)) {
    sink_->reject(Reason::bad_encoding, line_, "the line is not UTF-8", line);
  } else {
    sink_->reject(Reason::malformed, line_, "expected one whole JSON object on the line", trim_end(line));
  }
  return line.size();
}

void JsonReader::parse(std::string_view object) {
  if (parser_->parse(object)) [[likely]] {
    sink_->add(parser_->row(), line_);
  } else if (!is_utf8(object)) {
    sink_->reject(Reason::bad_encoding, line_, "the line is not UTF-8", object);
  } else {
    sink_->reject(Reason::malformed, line_, "the line is not one valid JSON object", object);
  }
}

}  // namespace recalld
