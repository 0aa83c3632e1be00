#pragma once

#include "lib/engine/drop_monitor.hpp"
#include "lib/engine/period.hpp"
#include "lib/engine/reference_learner.hpp"
#include "lib/window/windows.hpp"

namespace recalld {

/// All that is kept for one version of a model.
struct Version {
  std::string name;
  /// The numbers, among its model's predictions, of its first and its latest.
  std::uint64_t first_prediction = 0;
  std::uint64_t last_prediction = 0;
  /// Uptimes.
  Millis predicted_at = 0;
  Millis active_at = 0;
  /// The version that was serving when this one began, whose baselines it starts from.
  std::optional<std::string> predecessor;

  Windows examples;
  Windows predictions;
  std::optional<Windows> pairs;
  Cow<Counters> counters;
  DropMonitor drops;
  ReferenceLearner learner;

  // Not saved: ids stay off the disk, and periods are for files.
  std::array<Miss, 20> missed;
  std::size_t misses = 0;
  std::optional<Period> period;
  std::uint64_t passed = 0;

  template <class Visit> void for_each_windows(const Visit& visit) {
    visit(examples);
    visit(predictions);
    if (pairs) visit(*pairs);
  }

  template <class Archive> void serialize(Archive& archive) {
    archive(name, first_prediction, last_prediction, predicted_at, active_at, predecessor, examples, predictions, pairs,
            counters, drops, learner);
  }
};

}  // namespace recalld
