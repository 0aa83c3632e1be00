#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace recalld {

/// A length of time.
using Millis = std::int64_t;
/// Milliseconds since the Unix epoch. The join keeps 44 bits of one: the years 1692 to 2248.
using Instant = std::int64_t;

inline constexpr Millis second = 1000;
inline constexpr Millis minute = 60 * second;
inline constexpr Millis hour = 60 * minute;
inline constexpr Millis day = 24 * hour;
inline constexpr Instant no_time = -(std::int64_t{1} << 43);
inline constexpr Instant end_of_time = (std::int64_t{1} << 43) - 1;

/// Whether a stored time or length of time is in the range that sums of them cannot overflow from.
constexpr bool is_plausible(Instant time) { return time >= no_time - 1 && time <= end_of_time; }

/// All that the engine knows of time.
struct Clock {
  Instant now = 0;
  /// Running time, summed over restarts. Waits are measured on it, so that downtime ends none.
  Millis uptime = 0;
  /// An input is behind, so a missing label may only be unread.
  bool catching_up = false;
  /// This is the first reading since the daemon started.
  bool restarted = false;

  /// `now` got ahead of the uptime. Time may have passed unseen, or the clock may be wrong and come back.
  struct Leap {
    /// A smaller one is no sign of a wrong clock.
    static constexpr Millis least_suspect = 5 * second;

    Millis size = 0;
    /// The middle of the gap that it left, which parts the times from before it from those after.
    Instant middle = no_time;
    Millis uptime = 0;
    /// It came with a restart, so it is most likely true.
    bool downtime = false;
  };
  /// Those that may yet be taken back; the rest have no size. The engine works them out for itself.
  std::array<Leap, 3> leaps;

  /// What cannot be undone waits until as much time has run as was leapt, or `longest` if that is less.
  [[nodiscard]] bool doubts(const Leap& leap, Millis longest = end_of_time) const {
    return leap.size > 0 && uptime - leap.uptime < std::min(leap.size, longest);
  }

  template <class Fields> void persist(Fields& fields) {
    fields(1, now);
    fields(2, uptime);
    fields(3, catching_up);
    fields(4, restarted);
  }
};

/// The wall clock was set, and the times that it gave move with it.
struct ClockShift {
  Millis by = 0;
  /// Only later times move, and none to before `earliest`.
  Instant after = no_time;
  Instant earliest = no_time + 1;

  [[nodiscard]] constexpr Instant moved(Instant time) const {
    return time > after ? std::clamp(std::min(time, end_of_time) + by, earliest, end_of_time) : time;
  }
  constexpr void move(Instant& time) const { time = moved(time); }
};

constexpr std::int64_t floor_to(std::int64_t value, std::int64_t unit) {
  return value - (((value % unit) + unit) % unit);
}

constexpr double to_seconds(Millis millis) { return static_cast<double>(millis) / second; }

/// "90s", "1h30m", "0.5s", "7d", "2w"; a bare number only if it is 0.
std::optional<Millis> parse_duration(std::string_view text);
/// Unix time in a unit told by its size, or an ISO 8601 date or time.
std::optional<Instant> parse_time(std::string_view text);
/// By a strptime(3) format; UTC unless the format reads a zone.
std::optional<Instant> parse_time(std::string_view text, const std::string& format);
/// ISO 8601, in UTC.
std::string format_time(Instant time);
/// The start of the run of `months` calendar months that holds `time`, moved on by `ahead` runs.
Instant month_start(Instant time, int months, int ahead);

}  // namespace recalld
