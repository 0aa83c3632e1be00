#pragma once

// The engine at one moment, for readers on any thread. Nothing in it changes.

#include <deque>

#include "lib/evaluate/finding.hpp"
#include "lib/event/batch.hpp"
#include "lib/join/join_counts.hpp"
#include "lib/stats/drop_test.hpp"
#include "lib/stats/reference.hpp"
#include "lib/window/window_view.hpp"

namespace recalld {

enum class EventKind : std::uint8_t { prediction, outcome, example };
inline constexpr std::array<std::string_view, 3> event_kind_names{"prediction", "outcome", "example"};

/// What the ids in a model's summaries mean.
struct Schema {
  std::string model;
  std::vector<std::string> class_names;
  std::vector<ClassId> classes;
  Task task;
  std::vector<std::string> segments;
  std::shared_ptr<const ModelSettings> settings;
  /// Its confidences once gave the positive class's score, and with more classes no longer do.
  bool scores_lapsed = false;

  [[nodiscard]] bool binary() const { return task.is_binary(); }
  [[nodiscard]] std::string_view name_of(ClassId id) const {
    return id < class_names.size() ? std::string_view{class_names[id]} : "";
  }
};

/// A time that the drop test was raised.
struct Drop {
  ClassId id = 0;
  Instant start = no_time;
  Instant end = no_time;
  std::uint64_t start_position = 0;
  std::optional<std::uint64_t> end_position;

  template <class Fields> void persist(Fields& fields) {
    fields(1, id);
    fields(2, start);
    fields(3, end);
    fields(4, start_position);
    fields(5, end_position);
  }
};

struct DropTestView {
  ClassId id = 0;
  DropTest test;
  Figure baseline;
};

struct Miss {
  std::string id;
  Instant time = no_time;
  ExampleCore example;
};

/// Totals since the version began.
struct Counters {
  /// By predicted class; empty if the model makes no decisions.
  std::vector<std::uint64_t> predictions;
  Confusion examples;
  Confusion retractions;

  void add_predictions(ClassId id, std::uint64_t count) {
    if (id >= predictions.size()) predictions.resize(id + std::size_t{1});
    predictions[id] += count;
  }

  template <class Fields> void persist(Fields& fields) {
    fields(1, predictions);
    fields(2, examples);
    fields(3, retractions);
  }
};

/// What a version's windows are judged against.
struct Baselines {
  std::shared_ptr<const Reference> reference;
  /// Why there is none with labels.
  std::string reason;
  std::vector<DropTestView> drop_tests;

  [[nodiscard]] const Reference* labelled_reference() const {
    return reference && reference->labelled() ? reference.get() : nullptr;
  }
};

struct VersionView {
  struct Window {
    WindowView examples;
    WindowView predictions;
    std::optional<WindowView> pairs;
  };

  std::string name;
  std::vector<Window> windows;
  /// The version that `pairs` are with.
  std::string against;
  std::shared_ptr<const Counters> counters;
  Baselines baselines;
  std::vector<Drop> drops;
  /// Recall as the drop test saw it, from the start.
  std::vector<TimelinePoint> timeline;
  std::shared_ptr<const std::vector<HitHistory>> hit_histories;
  std::vector<Miss> missed;
};

/// How a model's events fare. A merger has none: the shards report their own.
struct IntakeView {
  std::array<std::uint64_t, 3> events{};
  std::array<Instant, 3> last_event{no_time, no_time, no_time};
  JoinCounts join;
  double sample_ratio = 1;
  bool armed = false;
  Millis holdback = 0;
};

struct ModelView {
  std::shared_ptr<const Schema> schema;
  std::optional<IntakeView> intake;
  /// Oldest first.
  std::vector<VersionView> versions;
  std::vector<Finding> findings;
};

struct RecentRejection {
  Instant time = 0;
  std::string origin;
  Rejection rejection;

  template <class Fields> void persist(Fields& fields) {
    fields(1, time);
    fields(2, origin);
    fields(3, rejection);
  }
};

struct ShardView {
  std::string name;
  std::optional<Instant> last_summary;
  bool stale = true;
};

struct View {
  Instant now = 0;
  std::vector<ModelView> models;
  /// By model, or by the empty name, and reason.
  std::map<std::pair<std::string, Reason>, std::uint64_t> rejected;
  std::deque<RecentRejection> recent_rejections;
  /// By source.
  std::vector<std::pair<std::string, std::uint64_t>> lost;
  std::size_t join_bytes = 0;
  std::size_t join_limit = 0;
  std::vector<ShardView> shards;
};

}  // namespace recalld
