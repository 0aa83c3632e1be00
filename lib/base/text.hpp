#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace recalld {

constexpr bool is_digit(char character) { return character >= '0' && character <= '9'; }

constexpr bool is_blank(char character) {
  return static_cast<unsigned char>(character) <= ' ' &&
         (character == ' ' || character == '\t' || character == '\r' || character == '\n');
}

constexpr std::string_view trim_end(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return trim_end(text);
}

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// The whole text as a number, or nothing. NaN and infinity are numbers here.
template <class Number = double>
[[gnu::always_inline]] inline std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);  // NOLINT(bugprone-suspicious-stringview-data-usage)
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return value;
}

/// "7.0" and "7.00" as "7"; any other text as it is.
std::string_view without_zero_fraction(std::string_view text);
/// The one spelling of a class: `1.0` and `True` are `1`.
std::string_view class_name(std::string_view text);

std::string lowercase(std::string_view text);
/// The same for names that differ only in letter case, Unicode form or the space around them.
std::string folded(std::string_view name);
/// Each part is trimmed.
std::vector<std::string> split(std::string_view text, char separator);
/// Allocates once, for parts that may come to hundreds of megabytes.
std::string joined(std::span<const std::string> parts, std::string_view before = "", std::string_view between = "",
                   std::string_view after = "");
bool is_utf8(std::string_view text);
/// Any bytes as UTF-8 for a message: in quotes, on one line, and cut after `longest` characters.
std::string shown(std::string_view text, std::size_t longest = 80);
/// A name as it is, unless it needs `shown` to be safe on a terminal.
std::string shown_name(std::string_view name);
/// The first few of a list, each as `shown` gives it.
std::string shown_list(std::span<const std::string> texts, std::size_t most = 10);

}  // namespace recalld
