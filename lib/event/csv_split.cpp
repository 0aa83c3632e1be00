#include "lib/event/csv_split.hpp"

#include <bit>
#include <cstdint>
#include <cstring>

#include "lib/base/text.hpp"

namespace recalld {
namespace {

/// The first separator or line ending from `at`, looking at eight bytes at a time.
[[gnu::always_inline]] inline std::size_t field_end(std::string_view text, std::size_t at, char separator) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (; at + 8 <= text.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    const auto matches = [word](char wanted) {
      const std::uint64_t difference = word ^ (ones * static_cast<unsigned char>(wanted));
      return (difference - ones) & ~difference;
    };
    const std::uint64_t found = (matches(separator) | matches('\n') | matches('\r')) & (ones << 7);
    if (found != 0) return at + (static_cast<std::size_t>(std::countr_zero(found)) / 8);
  }
  while (at < text.size() && text[at] != separator && text[at] != '\n' && text[at] != '\r') ++at;
  return at;
}

}  // namespace

std::size_t CsvSplitter::read_quoted(std::string_view text, std::size_t at, char separator) {
  quoted_ = true;
  std::size_t close = text.find('"', at + 1);
  bool doubled = false;
  for (; close != std::string_view::npos && text.substr(close + 1).starts_with('"'); doubled = true) {
    close = text.find('"', close + 2);
  }
  misquoted_ = close == std::string_view::npos;
  if (misquoted_) return text.size();

  std::string_view field = text.substr(at + 1, close - at - 1);
  lines_ += static_cast<std::size_t>(std::ranges::count(field, '\n'));
  if (doubled) {
    std::string& plain = unescaped_.emplace_back();
    for (std::size_t index = 0; index < field.size(); index += field[index] == '"' ? 2 : 1) plain += field[index];
    field = plain;
  }
  fields_.push_back(trim(field));
  const std::size_t end = field_end(text, close + 1, separator);
  misquoted_ = !trim(text.substr(close + 1, end - close - 1)).empty();
  return end;
}

std::size_t CsvSplitter::split(std::string_view text, char separator, bool last) {
  fields_.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  lines_ = 1;
  quoted_ = misquoted_ = false;
  std::size_t at = 0;
  for (;; ++at) {
    while (at < text.size() && text[at] == ' ') ++at;
    if (at < text.size() && text[at] == '"') {
      at = read_quoted(text, at, separator);
    } else {
      const std::size_t end = field_end(text, at, separator);
      const std::string_view field = trim_end({text.data() + at, end - at});
      fields_.emplace_back(field.data(), field.size());
      at = end;
    }
    if (misquoted_ || at == text.size() || text[at] != separator) break;
  }
  if (!last && (at == text.size() || (at + 1 == text.size() && text[at] == '\r'))) return 0;
  if (misquoted_) {
    lines_ = 1;
    at = field_end(text, 0, '\n');
  }
  return std::min(text.size(), at + (text.substr(at).starts_with("\r\n") ? 2 : 1));
}

}  // namespace recalld
