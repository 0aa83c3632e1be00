#include "lib/join/rounds.hpp"

#include <bitset>
#include <ranges>

namespace recalld {
namespace {

using Events = std::span<RoundEvent>;

/// Counts the predictions of each version in a round.
class VersionCounts {
 public:
  explicit VersionCounts(Events predictions) {
    for (const RoundEvent& prediction : predictions) counts_[prediction.version] = 0;
  }
  std::uint16_t& operator[](const RoundEvent& prediction) { return counts_[prediction.version]; }

 private:
  /// Only the round's own versions are set.
  std::array<std::uint16_t, most_versions + 1> counts_;
};

void mark_rescored(Events events) {
  std::bitset<most_versions + 1> scored;
  std::bitset<most_versions + 1> scored_before_outcome;
  auto from = std::ranges::find_if(events, [&](const RoundEvent& event) {
    if (event.is_outcome) {
      scored_before_outcome = scored;
      return false;
    }
    scored.set(event.version);
    return event.rescored || scored_before_outcome[event.version];
  });
  // Predictions that state the same time have no order among themselves.
  while (from != events.begin() && from != events.end() && from->stated && !from[-1].is_outcome &&
         from[-1].time == from->time) {
    --from;
  }
  for (; from != events.end(); ++from) from->rescored = !from->is_outcome;
}

/// A round takes the last of the outcomes that follow it.
void label_round(Events predictions, Events outcomes, Reach reach) {
  VersionCounts later{predictions};
  VersionCounts sharing{predictions};
  for (RoundEvent& prediction : std::views::reverse(predictions)) {
    while (!outcomes.empty() && !reach.spans(prediction.time, outcomes.back().time, outcomes.back().stated))
      outcomes = outcomes.first(outcomes.size() - 1);
    if (outcomes.empty()) return;
    // A label of its own stands, unless the outcome is a correction of it: it differs, and no newer prediction of the
    // version has a better claim.
    const bool is_latest = ++later[prediction] == 1;
    if (prediction.actual != no_class && (!is_latest || prediction.says_the_same_as(outcomes.back()))) continue;
    prediction.label = outcomes.back().label;
    prediction.repeat = ++sharing[prediction];
  }
}

/// Predictions with no outcome after them take the last one before them, unless the id is known to be scored anew.
void label_latecomers(Events predictions, const RoundEvent& outcome, Reach reach) {
  VersionCounts sharing{predictions};
  for (RoundEvent& prediction : predictions) {
    if (prediction.rescored || !reach.spans(prediction.time, outcome.time, outcome.stated)) return;
    --prediction.round;
    if (prediction.actual != no_class) continue;
    prediction.label = outcome.label;
    prediction.repeat = ++sharing[prediction];
  }
}

}  // namespace

void apply_rounds(Events events, Reach reach) {
  mark_rescored(events);
  std::uint32_t round = 0;
  for (auto start = events.begin(); start != events.end(); ++round) {
    const auto middle = std::find_if(start, events.end(), [](const RoundEvent& event) { return event.is_outcome; });
    const auto end = std::find_if(middle, events.end(), [](const RoundEvent& event) { return !event.is_outcome; });
    for (auto prediction = start; prediction != middle; ++prediction) {
      prediction->round = round;
    }
    for (auto outcome = middle; outcome != end; ++outcome) {
      const bool repeats = outcome != middle && outcome->says_the_same_as(outcome[-1]);
      outcome->label = repeats ? outcome[-1].label : static_cast<std::uint32_t>(outcome - events.begin());
      const bool of_earlier = start != middle && reach.spans(middle[-1].time, outcome->time, outcome->stated);
      const bool of_later =
          end != events.end() && !end->rescored && reach.spans(end->time, outcome->time, outcome->stated);
      outcome->unmatched = !repeats && !of_earlier && !of_later;
    }
    if (middle != end) {
      for (auto prediction = start; prediction != middle; ++prediction)
        prediction->has_choice = end[-1].label != middle->label;
      label_round({start, middle}, {middle, end}, reach);
    } else if (start != events.begin()) {
      label_latecomers({start, middle}, start[-1], reach);
    }
    start = end;
  }
}

}  // namespace recalld
