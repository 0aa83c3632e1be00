#include "lib/replay/turn_order.hpp"

namespace recalld {
namespace {

/// So many records' changes stay in the cache until they are consumed.
constexpr std::size_t slice_size = 256;

constexpr auto by_time = [](const auto& first, const auto& second) { return first.time < second.time; };

}  // namespace

void TurnOrder::take(const Changes& changes) {
  const std::span turns{changes.turns};
  if (*periods_) {
    for (std::size_t index = 0; index < turns.size(); ++index) {
      model_->take_turns(turns.subspan(index, 1), std::span{changes.whole_turns}.subspan(index, 1));
      add_to_period(changes.whole_turns[index]);
    }
    return;
  }
  const bool in_order = finishing_ ? early_turns_.empty()
                                   : std::ranges::all_of(turns, [](const Turn& turn) { return turn.time == no_time; });
  model_->take_turns(in_order ? turns : turns.first(0), changes.whole_turns);
  if (in_order) return;
  const Task task = model_->classes().task();
  for (const Turn& turn : turns) {
    if (finishing_) take_early_turns(turn.time == no_time ? end_of_time : turn.time);
    if (finishing_ || turn.time == no_time) {
      model_->take_turns({&turn, 1}, {});
    } else if (model_->drop_tests().watches(turn.actual, task)) {
      early_turns_.push_back(turn);
    }
  }
}

void TurnOrder::take_early_turns(Instant until) {
  for (; !early_turns_.empty() && early_turns_.front().time <= until; early_turns_.pop_front())
    model_->take_turns({&early_turns_.front(), 1}, {});
}

void TurnOrder::finish() {
  finishing_ = true;
  if (!std::ranges::is_sorted(early_turns_, by_time)) std::ranges::stable_sort(early_turns_, by_time);
  Join& join = model_->join();
  const Ring& ring = join.table().ring();
  std::size_t done = 0;
  const auto consume_if_due = [&] {
    if (++done % slice_size == 0) model_->consume();
  };
  // A row with no time follows all that have one.
  const auto time_of = [&](Ref ref) -> Instant { return ring[ref].time == no_time ? end_of_time : ring[ref].time; };

  // Sorting is for files whose rows are out of order; most are not.
  bool in_order = true;
  Instant latest = no_time;
  ring.for_each([&](Ref ref) {
    join.finish(ref);
    consume_if_due();
    if (!ring[ref].tested) in_order = std::exchange(latest, time_of(ref)) <= time_of(ref) && in_order;
  });
  const auto give_turn = [&](Ref ref) {
    join.ledger().give_turn(ref);
    consume_if_due();
  };
  if (in_order) {
    ring.for_each(give_turn);
  } else {
    struct Place {
      Instant time;
      Ref ref;
    };
    std::vector<Place> places;
    ring.for_each([&](Ref ref) {
      if (!ring[ref].tested) places.push_back({time_of(ref), ref});
    });
    std::ranges::stable_sort(places, by_time);
    for (const Place& place : places) give_turn(place.ref);
  }
  model_->consume();
  take_early_turns(end_of_time);
  for (std::size_t version = 0; version < open_.size(); ++version) end_period(static_cast<VersionId>(version));
}

void TurnOrder::add_to_period(const Example& example) {
  const PeriodRule& rule = (*periods_)->every;
  if (example.version >= open_.size()) open_.resize(example.version + std::size_t{1});
  auto& [period, predictions] = open_[example.version];
  if (period && !rule.holds(*period, example.predicted_at)) end_period(example.version);
  if (!period) period = rule.start(predictions + 1, example.predicted_at);
  period->last = ++predictions;
  if (rule.unit == PeriodRule::Unit::predictions && example.predicted_at != no_time) period->end = example.predicted_at;
  period->predictions.add(example, Subject::predictions);
  if (example.actual != no_class) period->examples.add(example, Subject::examples);
  period->dropped = period->dropped || model_->versions()[example.version].drops.raised(model_->classes().task());
}

void TurnOrder::end_period(VersionId id) {
  auto& period = open_[id].period;
  if (!period) return;
  const Version& version = model_->versions()[id];
  (*periods_)->on_period(*model_->schema(), version.name, *period, model_->baselines(version));
  period.reset();
}

}  // namespace recalld
