#pragma once

// What the engine can be told. These are saved with its state, so that a log replays under the rules it was written
// under.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "lib/base/time.hpp"

namespace recalld {

/// The settings cannot be used; the message says where, why and what would do.
struct ConfigError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class ScoreType : std::uint8_t { probability, logit, raw };
inline constexpr std::array<std::string_view, 3> score_type_names{"probability", "logit", "raw"};

struct WindowSpec {
  enum class Kind : std::uint8_t { time, count, all };

  std::string name;
  Kind kind = Kind::all;
  /// Milliseconds or examples.
  std::int64_t size = 0;

  bool operator==(const WindowSpec&) const = default;
  template <class Fields> void persist(Fields& fields) {
    fields(1, name);
    fields(2, kind);
    fields(3, size);
  }
};

/// Actual class, then predicted class, to the cost of one such example.
using Costs = std::map<std::string, std::map<std::string, double>>;

struct ModelSettings {
  std::vector<std::string> classes;
  std::string positive;
  /// From a name in the events to the class that it stands for.
  std::map<std::string, std::string> aliases;
  ScoreType score_type = ScoreType::probability;
  std::optional<double> threshold;
  std::vector<WindowSpec> windows{{"5m", WindowSpec::Kind::time, 5 * minute},
                                  {"1h", WindowSpec::Kind::time, hour},
                                  {"24h", WindowSpec::Kind::time, day},
                                  {"1000", WindowSpec::Kind::count, 1000}};
  std::optional<Millis> wait;
  std::optional<Millis> settle;
  std::string default_actual;
  std::vector<std::string> segments;
  std::string reference_path;
  /// The examples of that file, as a packed NamedSummary.
  std::string reference;
  /// By class; under the empty name, for every class.
  std::map<std::string, double> recall_baseline;
  double recall_tolerance = 0.02;
  std::optional<std::string> compare_to;
  Costs costs;
  std::int64_t generation = 0;

  [[nodiscard]] Millis effective_wait() const { return std::max(wait.value_or(7 * day), settle.value_or(0)); }
  [[nodiscard]] std::optional<double> effective_threshold() const {
    return threshold || score_type == ScoreType::raw ? threshold : 0.5;
  }

  bool operator==(const ModelSettings&) const = default;
  template <class Fields> void persist(Fields& fields) {
    fields(1, classes);
    fields(2, positive);
    fields(3, score_type);
    fields(4, threshold);
    fields(5, windows);
    fields(6, wait);
    fields(7, settle);
    fields(8, default_actual);
    fields(9, segments);
    fields(10, reference_path);
    fields(11, reference);
    fields(12, recall_baseline);
    fields(13, recall_tolerance);
    fields(14, compare_to);
    fields(15, costs);
    fields(16, generation);
    fields(17, aliases);
  }
};

/// Enough for an id that is scored every hour for a year.
inline constexpr std::uint64_t usual_predictions_per_id = 10'000;

struct Limits {
  std::uint64_t join_memory = std::uint64_t{2} << 30;
  std::uint64_t models = 2000;
  std::uint64_t versions = 100;
  std::uint64_t classes = 1000;
  std::uint64_t segment_names = 16;
  std::uint64_t segment_values = 100;
  std::uint64_t sources = 10000;
  std::uint64_t predictions_per_id = usual_predictions_per_id;
  std::uint64_t line_size = 1 << 20;
  std::uint64_t message_size = 16 << 20;
  std::uint64_t queue_size = 4 << 20;
  std::uint64_t queued_messages = 1000;
  std::uint64_t log_size = 64 << 20;
  std::uint64_t connections = 512;
  Millis client_timeout = 30 * second;
  Millis version_idle = hour;

  bool operator==(const Limits&) const = default;
  template <class Fields> void persist(Fields& fields) {
    fields(1, join_memory);
    fields(2, models);
    fields(3, versions);
    fields(4, classes);
    fields(5, segment_names);
    fields(6, segment_values);
    fields(7, sources);
    fields(8, predictions_per_id);
    fields(9, line_size);
    fields(10, message_size);
    fields(11, queue_size);
    fields(12, queued_messages);
    fields(13, log_size);
    fields(14, connections);
    fields(15, client_timeout);
    fields(16, version_idle);
  }
};

/// The most that the join's records have bits for.
inline constexpr std::uint64_t most_classes = 2000;
inline constexpr std::uint64_t most_versions = 255;
inline constexpr std::uint64_t most_segment_names = 60;
inline constexpr std::uint64_t most_predictions_per_id = 50'000;
inline constexpr Millis longest_wait = 900 * day;
inline constexpr std::size_t longest_name = 255;

/// Of any limit that is in bytes.
inline constexpr std::uint64_t least_size = 1024;
inline constexpr int most_shards = 4096;

struct Settings {
  ModelSettings defaults;
  std::map<std::string, ModelSettings, std::less<>> models;
  Limits limits;

  [[nodiscard]] const ModelSettings& of(std::string_view model) const {
    const auto found = models.find(model);
    return found == models.end() ? defaults : found->second;
  }

  bool operator==(const Settings&) const = default;
  template <class Fields> void persist(Fields& fields) {
    fields(1, defaults);
    fields(2, models);
    fields(3, limits);
  }
  /// For settings that were loaded. Throws FormatError for values that an engine cannot run under.
  void check() const;
};

}  // namespace recalld
