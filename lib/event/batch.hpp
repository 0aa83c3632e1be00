#pragma once

#include <map>
#include <span>
#include <vector>

#include "lib/base/bytes.hpp"
#include "lib/base/time.hpp"
#include "lib/event/rejection.hpp"

namespace recalld {

/// A position in a batch's `names`.
using NameId = std::uint32_t;
inline constexpr NameId no_name = 0;
inline constexpr NameId most_names = (1U << 20) - 1;

/// One well-formed line. Whether it suits its model is for the engine to say.
struct Event {
  /// The keyed hash of model and id; 0 without an id.
  std::uint64_t key;
  /// `score` or `confidence`; NaN for neither.
  double value;
  std::int64_t time : 44;
  std::uint64_t model : 20;
  std::uint64_t version : 20;
  std::uint64_t predicted : 20;
  std::uint64_t actual : 20;
  std::uint64_t is_confidence : 1;
  std::uint64_t is_prediction : 1;
  /// It owns the next of the batch's `details`.
  std::uint64_t has_details : 1;
  /// The line itself gave the time, and not its transport.
  std::uint64_t states_time : 1;

  static constexpr std::size_t row_bytes = 32;
  template <class Bits> void code(Bits& bits) {
    key = bits(key);
    value = bits(value);
    time = bits(time, 44);
    model = bits(model, 20);
    version = bits(version, 20);
    predicted = bits(predicted, 20);
    actual = bits(actual, 20);
    is_confidence = bits(is_confidence, 1);
    is_prediction = bits(is_prediction, 1);
    has_details = bits(has_details, 1);
    states_time = bits(states_time, 1);
  }
};
static_assert(sizeof(Event) == 32);

/// How a line gave its `scores`.
enum class ScoreForm : std::uint8_t { by_position, by_name, ranked_list };

inline constexpr double least_weight = 1e-9;
inline constexpr double most_weight = 1e9;

/// What most events lack.
struct Details {
  double weight = 1;
  std::uint32_t segments_at = 0;
  std::uint32_t segment_count = 0;
  std::uint32_t scores_at = 0;
  std::uint32_t score_count = 0;
  std::uint32_t score_names_at = 0;
  ScoreForm form = ScoreForm::by_position;

  static constexpr std::size_t row_bytes = 32;
  template <class Bits> void code(Bits& bits) {
    weight = bits(weight);
    segments_at = bits(segments_at);
    segment_count = bits(segment_count);
    scores_at = bits(scores_at);
    score_count = bits(score_count);
    score_names_at = bits(score_names_at);
    form = bits(form);
  }
};

/// Lines that one producer numbered without a gap.
struct SequenceRun {
  std::uint64_t source = 0;
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  static constexpr std::size_t row_bytes = 24;
  template <class Bits> void code(Bits& bits) {
    source = bits(source);
    first = bits(first);
    last = bits(last);
  }
};

/// Small state that an input keeps with the engine's, such as offsets, so that both survive a crash or neither.
using Notes = std::map<std::string, std::string>;

/// Decoded lines. It needs nothing outside itself, so it is also what the log holds.
struct Batch {
  std::string origin;
  /// A segment's entry is the length of its name in one byte, the name, then the value.
  std::vector<std::string> names;
  std::vector<Event> events;
  std::vector<Details> details;
  std::vector<NameId> name_lists;
  std::vector<double> scores;
  std::vector<SequenceRun> runs;
  /// Lines that did not decode, by model and reason, and the first few in words.
  std::map<std::pair<NameId, Reason>, std::uint64_t> rejected;
  std::vector<Rejection> rejections;
  Notes notes;

  // The rest serves messages and the status page. It is not logged, so the ids of good lines never reach the disk.
  struct Trace {
    Trace(std::uint64_t number, std::size_t end) : line(number), id_end(end) {}

    std::uint64_t line;
    std::size_t id_end;
  };
  std::vector<Trace> traces;
  std::string ids;
  /// Lines that were fine and said nothing: heartbeats, and outcomes not known yet.
  std::uint64_t blank_lines = 0;

  [[nodiscard]] std::uint64_t line_of(std::size_t event) const {
    return event < traces.size() ? traces[event].line : 0;
  }
  [[nodiscard]] std::string_view id_of(std::size_t event) const {
    if (event >= traces.size()) return {};
    const std::size_t start = event == 0 ? 0 : traces[event - 1].id_end;
    return std::string_view{ids}.substr(start, traces[event].id_end - start);
  }

  [[nodiscard]] bool empty() const { return events.empty() && rejected.empty() && runs.empty() && notes.empty(); }
  [[nodiscard]] std::size_t bytes() const {
    return sizeof(Batch) + (events.size() * (sizeof(Event) + sizeof(Trace))) + ids.size() +
           (details.size() * sizeof(Details)) + (name_lists.size() * sizeof(NameId)) +
           (scores.size() * sizeof(double)) + (runs.size() * sizeof(SequenceRun)) + (names.size() * 64) +
           (rejections.size() * 256);
  }

  template <class Fields> void persist(Fields& fields) {
    fields(1, origin);
    fields(2, names);
    fields.rows(3, name_lists);
    fields.rows(4, scores);
    fields(5, rejected);
    fields(6, rejections);
    fields(7, notes);
    fields.rows(8, events);
    fields.rows(9, details);
    fields.rows(10, runs);
  }
  /// Throws FormatError if what was loaded would lead outside its own lists.
  void check() const;
};

inline void spell_segment(std::string& entry, std::string_view name, std::string_view value) {
  entry.assign(1, static_cast<char>(name.size())).append(name).append(value);
}

inline bool is_segment_entry(std::string_view entry) {
  return !entry.empty() && static_cast<unsigned char>(entry[0]) < entry.size();
}

/// The name and value in a segment's entry.
inline std::pair<std::string_view, std::string_view> segment_parts(std::string_view entry) {
  const std::size_t length = static_cast<unsigned char>(entry.at(0));
  return {entry.substr(1, length), entry.substr(1 + length)};
}

}  // namespace recalld
