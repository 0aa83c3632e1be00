#pragma once

#include "lib/evaluate/drop_monitor.hpp"
#include "lib/evaluate/recent_misses.hpp"
#include "lib/evaluate/reference_learner.hpp"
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
  RecentMisses misses;

  template <class Visit> void for_each_windows(const Visit& visit) {
    visit(examples);
    visit(predictions);
    if (pairs) visit(*pairs);
  }

  template <class Fields> void persist(Fields& fields) {
    fields(1, name);
    fields(2, first_prediction);
    fields(3, last_prediction);
    fields(4, predicted_at);
    fields(5, active_at);
    fields(6, predecessor);
    fields(7, examples);
    fields(8, predictions);
    fields(9, pairs);
    fields(10, counters);
    fields(11, drops);
    fields(12, learner);
  }
};

}  // namespace recalld
