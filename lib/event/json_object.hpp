#pragma once

// Heavy: for json_reader.cpp alone.

#include <simdjson.h>

#include <cstring>
#include <utility>

#include "lib/base/text.hpp"
#include "lib/event/json_key.hpp"

namespace recalld {

/// Fills a row from one JSON object. Only the mapped keys are entered, so deep nesting costs no stack.
class JsonObjectParser {
 public:
  explicit JsonObjectParser(const Layout& layout) : root_(JsonKey::root_of(layout)) { row_.cells.resize(layout.cells); }

  /// Scans some whole lines at once, which takes a third of the time of scanning each. `parse` uses that scan for as
  /// long as it is given those lines in order and each proves to be one object.
  void scan(std::string_view lines) {
    next_.reset();

    if (lines.empty() || failed(scanner_.iterate_many(lines.data(), lines.size(), lines.size()).get(stream_))) return;
    next_ = stream_.begin();
    scanned_start_ = lines.data();
    scanned_escapes_ = lines.find('\\') != std::string_view::npos;
  }

  /// False if the text is not one JSON object. The row points into the text, and lasts until the next call.
  bool parse(std::string_view text) {
    row_.clear();
    row_.text = text;
    end_ = text.data() + text.size();
    has_escapes_ = (!next_ || scanned_escapes_) && text.find('\\') != std::string_view::npos;
    if (next_) {
      if (parse_scanned(text)) [[likely]]
        return true;
      next_.reset();
      return parse(text);
    }
    simdjson::ondemand::document document;
    simdjson::ondemand::object object;
    if (failed(parser_.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING).get(document)) ||
        failed(document.get_object().get(object)) || !read_object(object, root_)) {
      return false;
    }
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  }

  Row& row() { return row_; }

 private:
  using Value = simdjson::ondemand::value;
  using Member = simdjson::ondemand::field;

  static bool failed(simdjson::error_code error) { return error != simdjson::SUCCESS; }

  /// On a line whose brackets do not close, simdjson walks on past its end.
  [[nodiscard]] bool is_inside(const char* token) const { return token > row_.text.data() && token < end_; }

  bool parse_scanned(std::string_view text) {
    if (!(*next_ != stream_.end())) return false;
    auto document = **next_;
    simdjson::ondemand::object object;
    if (failed(document.error()) || scanned_start_ + next_->current_index() != text.data() ||
        failed(document.get_object().get(object)) || !read_object(object, root_)) {
      return false;
    }
    // The object must have ended with its line: all that is between there and the next one is blank. The scan says
    // nothing of what follows its last whole object.
    if (!(++*next_ != stream_.end())) return false;
    const char* after = scanned_start_ + next_->current_index();
    return after > end_ && std::all_of(end_, after, is_blank);
  }

  /// A key as it stands in the text, unless it has escapes. Python escapes every key that is not ASCII.
  static bool read_key(Member& member, std::string_view& key, bool& escaped) {
    const char* start = member.key().raw();
    const char* end = start;
    while (*end != '"' && *end != '\\') ++end;
    key = {start, end};
    escaped = *end == '\\';
    return !escaped || !failed(member.unescaped_key().get(key));
  }

  [[gnu::always_inline]] bool read_cell(Value& value, Cell& cell) const {
    const std::string_view raw = value.raw_json_token();
    // A comma or bracket of this line must follow it. It starts with no blank, which ends the trimming.
    const char* end = raw.end();
    if (!is_inside(end)) return false;
    while (is_blank(end[-1])) --end;
    const std::string_view token{raw.begin(), end};
    if (token.front() == '"') {
      cell = {{token.data() + 1, token.size() - 2}, Cell::Kind::text};
      std::string_view plain;
      if (!has_escapes_) return true;
      const bool valid = !failed(value.get_string().get(plain));
      cell.text = plain;
      return valid;
    }
    if (is_digit(token.front())) {
      cell = {token, Cell::Kind::literal};
      return token.size() == 1 || is_digit(token.back());
    }
    if (token == "null") {
      cell = {{}, Cell::Kind::null};
    } else if (token == "{" || token == "[") {
      cell = {token == "{" ? "{...}" : "[...]", Cell::Kind::nested};
    } else {
      cell = {token, Cell::Kind::literal};
      return token == "true" || token == "false" || parse_number(token).has_value();
    }
    return true;
  }

  template <class Visit> bool for_each_member(Value& value, const Visit& visit) const {
    simdjson::ondemand::object object;
    if (failed(value.get_object().get(object))) return false;
    for (auto result : object) {
      if (failed(result.error())) return false;
      Member& member = result.value_unsafe();
      std::string_view key;
      bool escaped = false;
      Cell cell;
      if (!is_inside(member.key().raw()) || !read_key(member, key, escaped) || !read_cell(member.value(), cell))
        return false;
      visit(key, cell);
    }
    return true;
  }

  bool read_members(Value& value, std::vector<NamedCell>& members) const {
    return for_each_member(value, [&](std::string_view key, const Cell& cell) { members.push_back({key, cell}); });
  }

  bool read_score_list(Value& value) {
    simdjson::ondemand::array array;
    if (failed(value.get_array().get(array))) return false;
    row_.score_form = ScoreForm::by_position;
    for (auto result : array) {
      Value item;
      NamedCell& score = row_.scores.emplace_back();
      if (failed(result.get(item)) || !read_cell(item, score.cell)) return false;
      if (score.cell.kind != Cell::Kind::nested || score.cell.text.front() != '{') continue;
      row_.score_form = ScoreForm::ranked_list;
      const auto take = [&](std::string_view key, const Cell& cell) {
        if (key == "label") score.name = cell.text;
        if (key == "score") score.cell = cell;
      };
      if (!for_each_member(item, take)) return false;
    }
    return true;
  }

  /// The value is taken by copy, so that the caller's can stay in registers.
  [[gnu::noinline]] bool read_nested(Value value, const JsonKey& key, Cell cell) {
    const bool is_object = cell.text.front() == '{';
    if (key.fills(Field::scores)) {
      row_.scores.clear();
      row_.score_form = ScoreForm::by_name;
      return is_object ? read_members(value, row_.scores) : read_score_list(value);
    }
    if (is_object && key.fills(Field::segments)) return read_members(value, row_.segments);
    for (const std::size_t index : key.cells()) row_.cells[index] = cell;
    simdjson::ondemand::object object;
    return !is_object || !key.has_children() || (!failed(value.get_object().get(object)) && read_object(object, key));
  }

  bool read_object(simdjson::ondemand::object object, const JsonKey& parent) {
    for (auto result : object) {
      if (failed(result.error())) return false;
      Member& member = result.value_unsafe();
      if (!is_inside(member.key().raw())) return false;
      const JsonKey* key = parent.find_in(member.key().raw());
      if (key == nullptr && has_escapes_) {
        std::string_view name;
        bool escaped = false;
        if (!read_key(member, name, escaped)) return false;
        if (escaped) key = parent.find(name);
      }
      if (key == nullptr) continue;
      Cell cell;
      if (!read_cell(member.value(), cell)) return false;
      if (cell.kind == Cell::Kind::nested) {
        if (!read_nested(member.value(), *key, cell)) return false;
      } else {
        for (const std::size_t index : key->cells()) row_.cells[index] = cell;
      }
    }
    return true;
  }

  simdjson::ondemand::parser parser_;
  simdjson::ondemand::parser scanner_;
  simdjson::ondemand::document_stream stream_;
  std::optional<simdjson::ondemand::document_stream::iterator> next_;
  const char* scanned_start_ = nullptr;

  JsonKey root_;
  Row row_;
  bool scanned_escapes_ = false;
  const char* end_ = nullptr;
  bool has_escapes_ = false;
};

}  // namespace recalld
