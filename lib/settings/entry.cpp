#include "lib/settings/entry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>
#include <set>

#include "lib/base/text.hpp"

namespace recalld {

Entry Entry::parse(const std::string& yaml, const std::string& file) {
  if (!is_utf8(yaml)) throw ConfigError(file + ": the file is not UTF-8; save it as UTF-8");
  try {
    return {YAML::Load(yaml), file, "", 1};
  } catch (const YAML::Exception& error) {
    const bool odd_blanks = yaml.find("\n\t") != std::string::npos || yaml.find("\u00A0") != std::string::npos;
    throw ConfigError(fmt::format("{}:{}: not valid YAML: {}{}", file, error.mark.line + 1, shown(error.msg),
                                  odd_blanks ? "; the file has tabs or no-break spaces, where YAML needs spaces" : ""));
  }
}

Entry Entry::flags(const std::map<std::string, std::string>& values, const std::string& prefix) {
  YAML::Node node{YAML::NodeType::Map};
  for (const auto& [key, value] : values) {
    node[key] = value.empty() || value == "null" ? YAML::Node{YAML::NodeType::Null} : YAML::Node{value};
  }
  return {node, "", prefix, 0};
}

void Entry::read(const Readers& readers) const {
  for (const auto& [key, value] : members()) {
    const auto reader = std::ranges::find(readers, key, &Readers::value_type::first);
    if (reader == readers.end()) {
      std::vector<std::string_view> keys;
      for (const auto& known : readers) keys.push_back(known.first);
      value.fail(fmt::format("unknown key; accepted here: {}", fmt::join(keys, ", ")));
    }
    reader->second(value);
  }
}

std::vector<std::pair<std::string, Entry>> Entry::members() const {
  std::vector<std::pair<std::string, Entry>> members;
  if (is_null()) return members;
  if (!is_map()) expected("keys with values, such as `key: value`");
  std::set<std::string> seen;
  for (const auto& member : node_) {
    const std::string key = member.first.Scalar();
    std::string path = key_.empty() || is_flag() ? key_ + shown_name(key) : key_ + "." + shown_name(key);
    if (is_flag()) std::ranges::replace(path, '_', '-');
    Entry value{member.second, file_, path, is_flag() ? 0 : member.first.Mark().line + 1};
    // An escape such as \_ gives bytes that are not UTF-8.
    if (key.empty() || key.size() > longest_name || !is_utf8(key)) value.fail("a key must be text of 1 to 255 bytes");
    if (!seen.insert(key).second) value.fail("the key is given twice; keep one");
    members.emplace_back(key, std::move(value));
  }
  return members;
}

std::vector<Entry> Entry::items() const {
  std::vector<Entry> items;
  if (is_null()) return items;
  if (is_flag()) {
    for (const auto& part : split(scalar(), ',')) items.push_back({YAML::Node{part}, file_, key_, 0});
  } else if (node_.IsSequence()) {
    for (const auto& item : node_) items.push_back({item, file_, key_, std::max(line_, item.Mark().line + 1)});
  } else {
    items.push_back(*this);
  }
  return items;
}

std::string Entry::text() const {
  if (scalar().empty() || !is_utf8(scalar())) expected("text");
  return scalar();
}

std::string Entry::name() const {
  if (text().size() > longest_name) expected("a name of at most 255 bytes");
  return scalar();
}

std::vector<std::string> Entry::names() const {
  std::vector<std::string> names;
  for (const auto& item : items()) {
    if (std::ranges::count(names, item.name()) > 0) item.fail(shown(item.name()) + " is listed twice");
    names.push_back(item.name());
  }
  return names;
}

std::string Entry::path() const { return std::filesystem::path{file_}.parent_path() / text(); }

bool Entry::boolean() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(node_, value)) expected("true or false");
  return value;
}

double Entry::number() const {
  const auto value = parse_number(scalar());
  if (!value || !std::isfinite(*value)) expected("a number");
  return *value;
}

double Entry::number(double least, double most) const {
  const auto value = parse_number(scalar());
  if (!value || std::isnan(*value) || *value < least || *value > most)
    expected(fmt::format("a number from {} to {}", least, most));
  return *value;
}

std::uint64_t Entry::integer(std::uint64_t least, std::uint64_t most) const {
  const auto value = parse_number<std::uint64_t>(scalar());
  if (!value || *value < least || *value > most) expected(fmt::format("a whole number from {} to {}", least, most));
  return *value;
}

std::uint64_t Entry::bytes(std::uint64_t least, std::uint64_t most) const {
  static const std::map<std::string, double> units{{"", 1},        {"b", 1},        {"kb", 1e3},     {"mb", 1e6},
                                                   {"gb", 1e9},    {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30},
                                                   {"ki", 0x1p10}, {"mi", 0x1p20},  {"gi", 0x1p30}};
  const std::string_view all = scalar();
  const auto digits = std::min(all.find_first_not_of("0123456789."), all.size());
  const auto unit = units.find(lowercase(trim(all.substr(digits))));
  const double value = unit == units.end() ? 0 : parse_number(all.substr(0, digits)).value_or(0) * unit->second;
  if (value < static_cast<double>(least) || value > static_cast<double>(most)) {
    expected(fmt::format("a size such as 64MiB, from {}KiB to {}MiB", least >> 10, most >> 20));
  }
  return static_cast<std::uint64_t>(value);
}

Millis Entry::duration(Millis least) const {
  const auto value = parse_duration(scalar());
  if (!value || *value < least || *value > longest_wait) {
    expected(fmt::format("a duration such as 90s, 5m, 12h or 7d, from {}ms to {}d", least, longest_wait / day));
  }
  return *value;
}

std::size_t Entry::choice(std::span<const std::string_view> choices) const {
  const auto found = std::ranges::find(choices, scalar());
  if (found == choices.end()) expected(fmt::format("one of {}", fmt::join(choices, ", ")));
  return static_cast<std::size_t>(found - choices.begin());
}

void Entry::expected(std::string_view accepted) const {
  std::string found = is_map() ? "keys with values" : "a list";
  if (is_null()) found = "nothing";
  if (node_.IsScalar()) found = shown(scalar());
  fail(fmt::format("found {}; expected {}", found, accepted));
}

void Entry::fail(std::string_view problem) const {
  const std::string place = is_flag() ? "" : fmt::format("{}:{}: ", file_, line_);
  const bool unnamed = key_.empty() || key_ == "--";
  throw ConfigError(fmt::format("{}{}{}", place, unnamed ? "" : key_ + ": ", problem));
}

}  // namespace recalld
