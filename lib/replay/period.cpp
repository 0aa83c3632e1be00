#include "lib/replay/period.hpp"

#include "lib/base/text.hpp"

namespace recalld {

std::optional<PeriodRule> PeriodRule::parse(std::string_view text) {
  for (const auto& [suffix, months] : {std::pair<std::string_view, int>{"mo", 1}, {"y", 12}}) {
    if (!text.ends_with(suffix)) continue;
    const int count = parse_number<int>(text.substr(0, text.size() - suffix.size())).value_or(0);
    return count > 0 && count <= 120 ? std::optional{PeriodRule{Unit::months, std::int64_t{count} * months}}
                                     : std::nullopt;
  }
  const auto count = parse_number<std::int64_t>(text);
  const PeriodRule rule{count ? Unit::predictions : Unit::millis, count ? *count : parse_duration(text).value_or(0)};
  return rule.size > 0 ? std::optional{rule} : std::nullopt;
}

Period PeriodRule::start(std::uint64_t number, Instant time) const {
  Period period{time, time, number, number - 1};
  if (time == no_time || unit == Unit::predictions) return period;
  if (unit == Unit::months) {
    period.start = month_start(time, static_cast<int>(size), 0);
    period.end = month_start(time, static_cast<int>(size), 1);
  } else {
    // The epoch was a Thursday, and weeks start on Monday.
    const Millis shift = size % (7 * day) == 0 ? 4 * day : 0;
    period.start = floor_to(time - shift, size) + shift;
    period.end = period.start + size;
  }
  return period;
}

bool PeriodRule::holds(const Period& period, Instant time) const {
  if (unit == Unit::predictions) return period.last + 1 - period.first < static_cast<std::uint64_t>(size);
  return period.start == no_time ? time == no_time : time != no_time && time < period.end;
}

}  // namespace recalld
