#pragma once

#include "lib/join/forgetter.hpp"
#include "lib/join/matcher.hpp"

namespace recalld {

/// What time does to a join: settling, turns at the drop test, and the end of waits.
///
/// Each goes as far as `budget` allows, and takes the work done from it.
class Schedule {
 public:
  Schedule(Ledger& ledger, Matcher& matcher, Forgetter& forgetter)
      : ledger_(&ledger), ring_(&ledger.table().ring()), matcher_(&matcher), forgetter_(&forgetter) {}

  /// Notes a prediction that has just arrived.
  void arrived(const Record& prediction);
  /// Starts over, after `settle` has changed.
  void restart();
  void settle_due(std::ptrdiff_t& budget);
  /// `patience` gives the age at which a prediction takes its turn with no label.
  void give_turns(std::ptrdiff_t& budget, const std::function<Millis()>& patience);
  void expire(std::ptrdiff_t& budget);
  void shift(const ClockShift& shift);

  template <class Fields> void persist(Fields& fields) {
    fields(1, stragglers_);
    fields(2, latest_);
  }
  /// Throws FormatError.
  void check() const;

 private:
  void settle(Ref ref);
  /// Labels may have been held up, so that a missing one means nothing yet.
  [[nodiscard]] bool is_held() const;

  Ledger* ledger_;
  Ring* ring_;
  Matcher* matcher_;
  Forgetter* forgetter_;
  /// Predictions that are due before some that arrived earlier: a heap of times and keys.
  using Straggler = std::pair<Instant, std::uint64_t>;
  std::vector<Straggler> stragglers_;
  Instant latest_ = no_time;
};

}  // namespace recalld
