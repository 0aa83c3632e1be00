#pragma once

#include <cstdint>

#include "lib/stats/example.hpp"

namespace recalld {

/// Where a record keeps what does not fit in it: words of its chunk, in the order value, weights, segments, scores.
struct Extras {
  std::uint32_t offset;
  std::uint16_t scores;
  std::uint8_t segments;
  std::uint8_t weights;

  [[nodiscard]] std::size_t segments_at() const { return 1U + weights; }
  [[nodiscard]] std::size_t scores_at() const { return segments_at() + ((segments + 3U) / 4); }
  [[nodiscard]] std::size_t words() const { return scores_at() + scores; }
};

/// A prediction with its label, or an outcome that came first. With its share of the index it takes under 48 bytes.
/// Snapshots hold records as they lie in memory.
#pragma pack(push, 2)
struct Record {
  /// `idle` waits for nothing: an outcome kept for later predictions, or a prediction with no id kept for its period.
  enum class Kind : std::uint8_t { gone, prediction, outcome, idle };
  enum class Source : std::uint8_t { none, own_line, outcome, default_actual };

  /// Arrival is kept in ticks of uptime, modulo 2.7 years.
  static constexpr Millis tick = 10;
  static constexpr std::uint64_t tick_mask = (std::uint64_t{1} << 33) - 1;

  std::uint64_t key;
  union {
    double value;
    Extras extras;
  };
  std::int64_t time : 44;
  std::uint64_t predicted : 11;
  /// The narrowest sample it has been through; it stands for that many more.
  std::uint64_t level : 6;
  Kind kind : 2;
  /// Old enough to be judged.
  bool settled : 1;
  std::int64_t label_time : 44;
  std::uint64_t actual : 11;
  std::uint64_t hint : 9;
  std::uint64_t arrival : 33;
  std::uint64_t version : 8;
  Source source : 2;
  Measure measure : 2;
  /// The drop test has had its turn.
  bool passed : 1;
  bool has_extras : 1;
  /// `label_time` is the example's time, fixed when `settle` changed.
  bool pinned : 1;

  [[nodiscard]] bool is_prediction() const { return kind == Kind::prediction; }
  [[nodiscard]] bool labelled() const { return source != Source::none; }
  [[nodiscard]] ClassId label() const { return labelled() ? static_cast<ClassId>(actual) : no_class; }
  /// It is in the windows.
  [[nodiscard]] bool counted() const { return is_prediction() && settled && labelled(); }
  /// Kept only to tell duplicates and corrections.
  [[nodiscard]] bool remembered() const {
    return kind == Kind::idle || (counted() && source != Source::default_actual);
  }
  [[nodiscard]] Millis age(const Clock& clock) const {
    return static_cast<Millis>((static_cast<std::uint64_t>(clock.uptime / tick) - arrival) & tick_mask) * tick;
  }
};
#pragma pack(pop)
static_assert(sizeof(Record) == 38);

}  // namespace recalld
