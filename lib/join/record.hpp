#pragma once

#include <bit>
#include <cstdint>

#include "lib/stats/example.hpp"

namespace recalld {

/// A number that few records have. Stored by position: add new ones at the end.
enum class Extra : std::uint8_t {
  weight,
  label_weight,
  /// The example's time, where that is not the one that the record's own times give.
  counted_at,
  /// The label on the prediction's own line, while an outcome overrules it.
  own_actual,
  /// See `ExampleCore::repeat`.
  repeat,
  /// The decision of the rival's prediction that it is paired with, and the difference of their losses.
  rival_decision,
  loss_difference,
};
/// What each stands for in a record that lacks it.
inline constexpr std::array<double, 7> extra_defaults{1, 1, no_time, no_class, 1, -1, 0};

#pragma pack(push, 2)
/// Where a record keeps what does not fit in it: words of its chunk, in the order value, extras, segments, scores.
struct Extras {
  std::uint32_t offset;
  std::uint16_t scores;
  std::uint8_t segments;
  /// A bit for each `Extra` that has a word.
  std::uint8_t present;

  static constexpr unsigned bit(Extra extra) { return 1U << static_cast<unsigned>(extra); }
  [[nodiscard]] bool has(Extra extra) const { return (present & bit(extra)) != 0; }
  [[nodiscard]] std::size_t place_of(Extra extra) const { return 1U + std::popcount(present & (bit(extra) - 1)); }
  [[nodiscard]] std::size_t segments_at() const { return 1U + std::popcount(present); }
  [[nodiscard]] std::size_t scores_at() const { return segments_at() + ((segments + 3U) / 4); }
  [[nodiscard]] std::size_t words() const { return scores_at() + scores; }
};

/// A prediction with its label, or an outcome. With its share of the index it takes under 48 bytes.
struct Record {
  enum class Kind : std::uint8_t {
    gone,
    prediction,
    outcome,
    /// A prediction with neither id nor label. It waits for nothing but its turn.
    anonymous,
  };
  /// Where a prediction's label is from.
  enum class Source : std::uint8_t {
    none,
    own_line,
    /// An outcome that has no record, because this one is all that the id has.
    inline_outcome,
    default_actual,
    outcome,
    /// An outcome before it, which went with an earlier round.
    forgotten_outcome,
  };

  /// Arrival is kept in ticks of uptime, modulo 2.7 years.
  static constexpr Millis tick = 10;
  static constexpr std::uint64_t tick_mask = (std::uint64_t{1} << 33) - 1;

  std::uint64_t key;
  union {
    double value;
    Extras extras;
  };
  /// As the event gave it, even if that is in the future.
  std::int64_t time : 44;
  std::uint64_t predicted : 11;
  /// The narrowest sample it has been through; it stands for that many more.
  std::uint64_t level : 6;
  Kind kind : 2;
  /// Old enough to be judged.
  bool settled : 1;

  std::int64_t label_time : 44;
  std::uint64_t actual : 11;
  Source source : 3;
  /// The line stated `time`; an inline outcome's line stated `label_time`.
  bool stated : 1;
  bool label_stated : 1;
  /// The outcome, inline or not, was the first event of its id to arrive.
  bool outcome_first : 1;
  /// By this prediction's time, some version had been scored both before and after an outcome, or an earlier
  /// prediction has been forgotten.
  bool rescored : 1;
  /// The rules have yet to see it.
  bool fresh : 1;
  /// An outcome that has met no prediction.
  bool unmatched : 1;

  std::uint64_t arrival : 33;
  std::uint64_t version : 8;
  Measure measure : 2;
  /// It has had its turn at the drop test.
  bool tested : 1;
  bool has_extras : 1;
  /// Several outcomes were there before it came, so its own may be one of the earlier ones, once the rest of its id's
  /// predictions have come too.
  bool provisional : 1;
  std::uint64_t unused : 2;

  [[nodiscard]] bool is_prediction() const { return kind == Kind::prediction; }
  [[nodiscard]] bool is_outcome() const { return kind == Kind::outcome; }
  [[nodiscard]] bool labelled() const { return source != Source::none; }
  [[nodiscard]] bool has_real_label() const { return labelled() && source != Source::default_actual; }
  [[nodiscard]] ClassId label() const { return labelled() ? static_cast<ClassId>(actual) : no_class; }
  /// It is in the windows.
  [[nodiscard]] bool counted() const { return settled && labelled(); }
  /// Kept only to tell duplicates and corrections.
  [[nodiscard]] bool remembered() const { return kind == Kind::anonymous || is_remembered(settled, source); }
  static bool is_remembered(bool settled, Source source) {
    return settled && source != Source::none && source != Source::default_actual;
  }
  [[nodiscard]] Millis age(const Clock& clock) const {
    return static_cast<Millis>((static_cast<std::uint64_t>(clock.uptime / tick) - arrival) & tick_mask) * tick;
  }

  /// A record that arrives now. It names every field, so that the compiler stores whole words and reads none back.
  static Record of(Kind kind, const ExampleCore& example, VersionId version, Instant time, bool stated,
                   const Clock& clock, unsigned level = 0, bool settled = false) {
    const bool outcome = kind == Kind::outcome;
    return Record{example.key,
                  {example.value},
                  time,
                  example.predicted,
                  level,
                  kind,
                  settled,
                  0,
                  outcome ? example.actual : 0U,
                  Source::none,
                  stated,
                  false,
                  false,
                  false,
                  false,
                  false,
                  static_cast<std::uint64_t>(clock.uptime / tick) & tick_mask,
                  version,
                  example.measure,
                  outcome,
                  false,
                  false,
                  0};
  }
  static Record of_outcome(std::uint64_t key, ClassId actual, Instant time, bool stated, const Clock& clock) {
    return of(Kind::outcome, {.key = key, .actual = actual}, 0, time, stated, clock);
  }

  static constexpr std::size_t row_bytes = 38;
  template <class Bits> void code(Bits& bits) {
    key = bits(key);
    time = bits(time, 44);
    predicted = bits(predicted, 11);
    level = bits(level, 6);
    kind = bits(kind, 2);
    has_extras = bits(has_extras, 1);
    if (has_extras) {
      extras = {bits(extras.offset), bits(extras.scores), bits(extras.segments), bits(extras.present)};
    } else {
      value = bits(value);
    }
    label_time = bits(label_time, 44);
    actual = bits(actual, 11);
    source = bits(source, 3);
    settled = bits(settled, 1);
    tested = bits(tested, 1);
    unmatched = bits(unmatched, 1);
    stated = bits(stated, 1);
    label_stated = bits(label_stated, 1);
    outcome_first = bits(outcome_first, 1);
    arrival = bits(arrival, 33);
    version = bits(version, 8);
    measure = bits(measure, 2);
    rescored = bits(rescored, 1);
    provisional = bits(provisional, 1);
  }
};
#pragma pack(pop)
static_assert(sizeof(Record) == 38);

}  // namespace recalld
