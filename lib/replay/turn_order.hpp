#pragma once

#include "lib/evaluate/model.hpp"
#include "lib/replay/replay.hpp"

namespace recalld {

/// Gives one model's turns to its drop tests and periods in order of time.
class TurnOrder {
 public:
  TurnOrder(Model& model, const std::optional<Periods>& periods) : model_(&model), periods_(&periods) {}

  /// Takes the turns that the join has given.
  void take(const Changes& changes);
  /// Has the join settle all that it holds and give its turns, and ends the last periods.
  void finish();

 private:
  struct OpenPeriod {
    std::optional<Period> period;
    std::uint64_t predictions = 0;
  };

  void take_early_turns(Instant until);
  void add_to_period(const Example& example);
  void end_period(VersionId version);

  Model* model_;
  const std::optional<Periods>* periods_;
  bool finishing_ = false;
  /// Of rows with a time and no id, which the join does not hold. They wait for the end of the input.
  std::deque<Turn> early_turns_;
  /// By version.
  std::vector<OpenPeriod> open_;
};

}  // namespace recalld
