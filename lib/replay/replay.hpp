#pragma once

#include <functional>

#include "lib/evaluate/intake.hpp"
#include "lib/replay/period.hpp"

namespace recalld {

/// How a replay is cut into periods.
struct Periods {
  PeriodRule every;
  std::function<void(const Schema&, const std::string& version, const Period&, const Baselines&)> on_period;
};

/// Runs the daemon's models over files. No clock runs and nothing is forgotten, and the drop test and the periods take
/// the predictions in the order of their own times.
class Replay {
 public:
  /// Times after `now` count as now.
  Replay(Settings settings, Instant now, std::optional<Periods> periods);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay();

  /// What the batches must be built with.
  [[nodiscard]] const std::shared_ptr<const Settings>& settings() const;
  Receipt add(const Batch& batch);
  /// Ends the input.
  View finish();

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace recalld
