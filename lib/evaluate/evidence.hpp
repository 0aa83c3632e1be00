#pragma once

#include "lib/evaluate/recent_share.hpp"
#include "lib/event/rejection.hpp"
#include "lib/join/changes.hpp"

namespace recalld {

/// What has lately gone wrong with a model's events. Findings are drawn from it.
struct Evidence {
  RecentShare rejected;
  /// Of the last batch that had any, the commonest.
  Reason rejection_reason = Reason::malformed;
  RecentShare unmatched;
  /// The uptime since which many outcomes have been unmatched.
  std::optional<Millis> unmatched_since;
  RecentShare corrections;
  RecentShare untimed;
  RecentShare after_several;
  RecentShare backdated;
  /// Ids that came back and are written like 9.91210E+15.
  RecentShare rounded_ids;

  void take(const Changes& changes) {
    const IdSigns& signs = changes.signs;
    unmatched.add(signs.unmatched, signs.outcomes);
    corrections.add(signs.corrections, signs.labels);
    untimed.add(signs.untimed, signs.outcomes);
    after_several.add(signs.after_several, signs.outcomes);
    backdated.add(signs.backdated, signs.outcomes);
  }

  [[nodiscard]] bool many_unmatched() const { return unmatched.reaches(0.1) || unmatched.share() > 0.5; }

  void age(const Clock& clock) {
    for (RecentShare* share : {&rejected, &unmatched, &corrections, &untimed, &after_several, &backdated, &rounded_ids})
      share->age(clock);
    unmatched_since = many_unmatched() ? std::optional{unmatched_since.value_or(clock.uptime)} : std::nullopt;
  }

  template <class Fields> void persist(Fields& fields) {
    fields(1, rejected);
    fields(2, rejection_reason);
    fields(3, unmatched);
    fields(4, unmatched_since);
    fields(5, corrections);
    fields(6, untimed);
    fields(7, after_several);
    fields(8, backdated);
    fields(9, rounded_ids);
    if constexpr (Fields::loading)
      require(is_reason(rejection_reason) && is_plausible(unmatched_since.value_or(0)), "a finding is out of range");
  }
};

}  // namespace recalld
