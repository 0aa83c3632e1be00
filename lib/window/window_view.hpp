#pragma once

// What a reader on another thread gets of a window. Taking it is cheap; the merging is the reader's work.

#include <memory>
#include <mutex>

#include "lib/stats/decisions.hpp"
#include "lib/window/recent.hpp"

namespace recalld {

/// Recall over a stretch of time; if not binary, the share of right decisions.
struct TimelinePoint {
  Instant time = no_time;
  /// The number of the prediction, where that is known.
  std::uint64_t position = 0;
  Share recall;
};

/// The packed steps of a time window. They change once a step at most, so readers share their merge.
///
/// It is the merge of those of runs of steps. From one scrape to the next, only the first and last run change.
class FrozenSteps {
 public:
  using Step = std::pair<Instant, std::shared_ptr<const std::string>>;
  using Pointer = std::shared_ptr<const FrozenSteps>;

  /// Keeps what it can of `earlier`, which may be null. `step` is the length of one.
  static Pointer of(std::span<const Step> steps, Millis step, Task task, const Pointer& earlier);
  FrozenSteps(std::span<const Step> steps, Task task, std::vector<Pointer> runs = {})
      : steps_(steps.begin(), steps.end()), task_(task), runs_(std::move(runs)) {}

  [[nodiscard]] Summary merged() const;
  [[nodiscard]] const std::vector<TimelinePoint>& timeline() const;

 private:
  [[nodiscard]] bool holds(std::span<const Step> steps, Task task) const {
    return task == task_ && std::ranges::equal(steps, steps_);
  }
  void prepare() const;

  std::vector<Step> steps_;
  Task task_;
  /// Empty in a run.
  std::vector<Pointer> runs_;
  mutable std::once_flag prepared_;
  mutable std::shared_ptr<const std::string> merged_;
  mutable std::vector<TimelinePoint> timeline_;
};

struct WindowView {
  WindowSpec spec;
  Subject subject = Subject::examples;
  std::shared_ptr<const FrozenSteps> frozen;
  /// By the start of their step, oldest first.
  std::vector<std::pair<Instant, std::shared_ptr<const Summary>>> live;
  std::shared_ptr<const Recent> recent;

  /// Without `scores` it has only the confusion counts, and takes far less work.
  [[nodiscard]] Summary summary(bool scores = true) const;
  /// A point per step; empty unless this is a time window.
  [[nodiscard]] std::vector<TimelinePoint> timeline(Task task) const;
};

}  // namespace recalld
