#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "lib/base/time.hpp"

namespace recalld {

/// Saved with state: add new results at the end.
enum class JoinResult : std::uint8_t {
  matched,
  defaulted,
  expired,
  duplicate,
  corrected,
  orphaned,
  shed,
  superseded,
  confirmed
};
inline constexpr std::array<std::string_view, 9> join_result_names{
    "matched", "defaulted", "expired", "duplicate", "corrected", "orphaned", "shed", "superseded", "confirmed"};

/// The counts that a reader gets of a join.
struct JoinCounts {
  static constexpr std::array<Millis, 13> delay_bounds{second,  10 * second, minute,   5 * minute, 15 * minute,
                                                       hour,    3 * hour,    6 * hour, 12 * hour,  day,
                                                       2 * day, 7 * day,     30 * day};

  std::array<std::uint64_t, join_result_names.size()> results{};
  std::int64_t waiting_predictions = 0;
  std::int64_t waiting_outcomes = 0;
  /// Not cumulative; the last is for what is past every bound.
  std::array<std::uint64_t, delay_bounds.size() + 1> delays{};
  double delay_seconds = 0;

  std::uint64_t& operator[](JoinResult result) { return results[static_cast<std::size_t>(result)]; }
  std::uint64_t operator[](JoinResult result) const { return results[static_cast<std::size_t>(result)]; }

  template <class Fields> void persist(Fields& fields) {
    fields(1, results);
    fields(4, delays);
    fields(5, delay_seconds);
  }
};

}  // namespace recalld
