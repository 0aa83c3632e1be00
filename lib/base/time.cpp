#include "lib/base/time.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <ctime>

#include "lib/base/text.hpp"

namespace recalld {
namespace {

namespace chrono = std::chrono;

std::optional<Instant> midnight(int year, int month, int day_of_month) {
  const auto date = chrono::year{year} / month / day_of_month;
  if (!date.ok()) return std::nullopt;
  return chrono::sys_days{date}.time_since_epoch().count() * day;
}

chrono::year_month_day date_of(Instant time) { return chrono::sys_days{chrono::days{floor_to(time, day) / day}}; }

std::optional<Instant> if_in_range(Instant time) {
  if (time <= no_time) return std::nullopt;
  return std::min(time, end_of_time);
}

/// Stream-based parsers take a microsecond a value, ten times the rest of an event.
class IsoReader {
 public:
  explicit IsoReader(std::string_view text) : rest_(text) {}

  std::optional<Instant> read() {
    const int year = digits(4, 4, 9999);
    const std::size_t least = skip("-/.") ? 1 : 2;
    const int month = digits(least, 2, 12);
    skip("-/.");
    const auto date = midnight(year, month, digits(least, 2, 31));
    if (!date) return std::nullopt;
    Instant time = *date;
    if (skip("Tt ")) {
      time += time_of_day();
      time -= zone();
    }
    return failed_ || !rest_.empty() ? std::nullopt : if_in_range(time);
  }

 private:
  [[nodiscard]] bool at_digit() const { return !rest_.empty() && is_digit(rest_.front()); }

  bool skip(std::string_view any) {
    for (const char wanted : any) {
      if (!rest_.starts_with(wanted)) continue;
      rest_.remove_prefix(1);
      return true;
    }
    return false;
  }

  int digits(std::size_t least, std::size_t most, int highest) {
    int value = 0;
    std::size_t count = 0;
    for (; count < most && at_digit(); ++count, rest_.remove_prefix(1)) value = (value * 10) + (rest_.front() - '0');
    failed_ = failed_ || count < least || value > highest;
    return value;
  }

  Millis time_of_day() {
    Millis time = digits(1, 2, 24) * hour;
    if (skip(":") || at_digit()) time += digits(2, 2, 59) * minute;
    if (skip(":") || at_digit()) time += digits(2, 2, 60) * second;
    if (skip(".,")) {
      for (Millis unit = 100; at_digit(); unit /= 10) time += digits(1, 1, 9) * unit;
    }
    return time;
  }

  Millis zone() {
    skip(" ");
    if (rest_ == "Z" || rest_ == "z" || rest_ == "UTC" || rest_ == "GMT") rest_ = {};
    const int sign = rest_.starts_with('-') ? -1 : 1;
    if (!skip("+-")) return 0;
    Millis offset = digits(2, 2, 23) * hour;
    if (skip(":") || at_digit()) offset += digits(2, 2, 59) * minute;
    return sign * offset;
  }

  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace

std::optional<Millis> parse_duration(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, Millis>, 7> units{
      {{"ms", 1}, {"s", second}, {"m", minute}, {"h", hour}, {"d", day}, {"w", 7 * day}, {"y", 365 * day}}};
  if (text == "0") return 0;
  if (text.empty()) return std::nullopt;
  double total = 0;
  while (!text.empty()) {
    const auto number_end = text.find_first_not_of("0123456789.");
    const auto amount = parse_number(text.substr(0, number_end));
    if (!amount || number_end == std::string_view::npos) return std::nullopt;
    text.remove_prefix(number_end);
    const auto name = text.substr(0, text.find_first_of("0123456789"));
    const auto* unit = std::ranges::find(units, name, &std::pair<std::string_view, Millis>::first);
    if (unit == units.end()) return std::nullopt;
    total += *amount * static_cast<double>(unit->second);
    text.remove_prefix(name.size());
  }
  if (total > static_cast<double>(day) * 36500) return std::nullopt;
  return std::llround(total);
}

std::optional<Instant> parse_time(std::string_view text) {
  const bool dashed = text.size() > 7 && text[4] == '-';
  const auto number = dashed ? std::nullopt : parse_number(text);
  if (!number) return IsoReader{text}.read();
  const double size = std::abs(*number);
  if (!(size < 1e20)) return std::nullopt;
  double millis = *number / 1e6;
  if (size < 1e11) {
    millis = *number * 1e3;
  } else if (size < 1e14) {
    millis = *number;
  } else if (size < 1e17) {
    millis = *number / 1e3;
  }
  // The nudge keeps 1700000000.123 from falling a millisecond short.
  return if_in_range(static_cast<Instant>(std::floor(millis + 5e-4)));
}

std::optional<Instant> parse_time(std::string_view text, const std::string& format) {
  std::tm parts{};
  parts.tm_mday = 1;
  const std::string terminated{text};
  const char* end = ::strptime(terminated.c_str(), format.c_str(), &parts);
  if (end == nullptr || *end != '\0') return std::nullopt;
  const auto date = midnight(parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
  if (!date) return std::nullopt;
  return if_in_range(*date + (parts.tm_hour * hour) + (parts.tm_min * minute) +
                     ((parts.tm_sec - parts.tm_gmtoff) * second));
}

std::string format_time(Instant time) {
  const auto date = date_of(time);
  const Millis rest = time - floor_to(time, day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), rest / hour,
                     rest % hour / minute, rest % minute / second,
                     rest % second == 0 ? "" : fmt::format(".{:03}", rest % second));
}

Instant month_start(Instant time, int months, int ahead) {
  const auto date = date_of(time);
  const int index = (static_cast<int>(date.year()) * 12) + static_cast<int>(static_cast<unsigned>(date.month())) - 1;
  const int start = index - (index % months) + (ahead * months);
  return midnight(start / 12, (start % 12) + 1, 1).value_or(end_of_time);
}

}  // namespace recalld
