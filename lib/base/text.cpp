#include "lib/base/text.hpp"

#include <fmt/format.h>
#include <simdjson.h>
#include <utf8proc.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/locale/utf.hpp>
#include <memory>

namespace recalld {

std::string_view without_zero_fraction(std::string_view text) {
  if (!text.ends_with('0')) return text;
  const auto point = text.find_last_not_of('0');
  if (point == std::string_view::npos || text[point] != '.') return text;
  const auto whole = text.substr(0, point);
  const auto digits = whole.substr(whole.starts_with('-') ? 1 : 0);
  const bool integer = !digits.empty() && std::ranges::all_of(digits, is_digit) && (digits[0] != '0' || digits == "0");
  if (!integer) return text;
  return digits == "0" ? digits : whole;
}

std::string_view class_name(std::string_view text) {
  if (text == "true" || text == "True" || text == "TRUE") return "1";
  if (text == "false" || text == "False" || text == "FALSE") return "0";
  return without_zero_fraction(text);
}

std::string folded(std::string_view name) {
  const std::string text{trim(name)};
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> result{
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), &std::free};
  return result ? reinterpret_cast<const char*>(result.get()) : text;
}

std::string lowercase(std::string_view text) { return boost::to_lower_copy(std::string{text}, std::locale::classic()); }

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, [separator](char character) { return character == separator; });
  for (std::string& part : parts) part = std::string{trim(part)};
  return parts;
}

std::string joined(std::span<const std::string> parts, std::string_view before, std::string_view between,
                   std::string_view after) {
  std::size_t size = before.size() + after.size();
  for (const auto& part : parts) size += part.size() + between.size();
  std::string text{before};
  text.reserve(size);
  for (const auto& part : parts) text.append(&part == parts.data() ? "" : between).append(part);
  text.append(after);
  return text;
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

std::string shown(std::string_view text, std::size_t longest) {
  namespace utf = boost::locale::utf;
  std::string out = "\"";
  const char* at = text.begin();
  // A character at a time, because fmt aborts on text that ends inside one.
  for (; at != text.end() && longest > 0; --longest) {
    const char* start = at;
    if (utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, text.end()))) {
      const std::string quoted = fmt::format("{:?}", std::string_view{start, at});
      out.append(quoted, 1, quoted.size() - 2);
    } else {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
      at = start + 1;
    }
  }
  return out + (at == text.end() ? "\"" : "\"...");
}

std::string shown_name(std::string_view name) {
  constexpr std::size_t longest = 255;
  const std::string escaped = shown(name, longest);
  return escaped.size() == name.size() + 2 && escaped.back() == '"' ? std::string{name} : escaped;
}

std::string shown_list(std::span<const std::string> texts, std::size_t most) {
  std::string list;
  for (const auto& text : texts.first(std::min(most, texts.size()))) list += (list.empty() ? "" : ", ") + shown(text);
  return texts.size() > most ? fmt::format("{} and {} more", list, texts.size() - most) : list;
}

}  // namespace recalld
