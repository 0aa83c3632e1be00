#pragma once

#include <algorithm>
#include <cstdint>

#include "lib/base/bytes.hpp"
#include "lib/base/time.hpp"

namespace recalld {

/// The share of some kind among the latest events: the last one or two thousand, within a day or two.
class RecentShare {
 public:
  /// `hits` may be negative, for events that turned out not to be of the kind.
  void add(std::int64_t hits, std::int64_t events) {
    hits_ += hits;
    events_ += events;
  }

  /// Until this is called, all events are recent.
  void age(const Clock& clock) {
    if (events_ < 1000 && clock.uptime - started_ < day) return;
    earlier_hits_ = std::clamp<std::int64_t>(hits_, 0, events_);
    earlier_events_ = events_;
    hits_ = events_ = 0;
    started_ = clock.uptime;
  }

  [[nodiscard]] double share() const {
    const auto events = static_cast<double>(events_ + earlier_events_);
    return events > 0 ? std::clamp(static_cast<double>(hits_ + earlier_hits_) / events, 0.0, 1.0) : 0;
  }
  /// Whether at least that share is of the kind, and not by the chance of a few events.
  [[nodiscard]] bool reaches(double least) const { return share() >= least && hits_ + earlier_hits_ >= 5; }

  template <class Fields> void persist(Fields& fields) {
    fields(1, hits_);
    fields(2, events_);
    fields(3, earlier_hits_);
    fields(4, earlier_events_);
    fields(5, started_);
    if constexpr (Fields::loading) {
      require(std::ranges::all_of(std::array{hits_, earlier_hits_, earlier_events_, started_}, is_plausible) &&
                  events_ >= 0 && is_plausible(events_),
              "a share is out of range");
    }
  }

 private:
  std::int64_t hits_ = 0;
  std::int64_t events_ = 0;
  std::int64_t earlier_hits_ = 0;
  std::int64_t earlier_events_ = 0;
  Millis started_ = 0;
};

}  // namespace recalld
