#include "lib/join/schedule.hpp"

#include "lib/base/bytes.hpp"

namespace recalld {
namespace {

using Cursor = Ring::Cursor;

/// How long a turn waits for the rest of a backfill to show which outcome is its own.
constexpr Millis provisional_wait = minute;

}  // namespace

void Schedule::arrived(const Record& prediction) {
  const Instant time = std::min<Instant>(prediction.time, ledger_->clock().now);
  // Deferred rounds all settle at the end.
  const bool late = time < latest_ - std::min(ledger_->rules().settle / 1024, minute);
  if (late && !prediction.settled && !ledger_->rules().defers_rounds) {
    stragglers_.emplace_back(time, std::uint64_t{prediction.key});
    std::ranges::push_heap(stragglers_, std::greater{});
  }
  latest_ = std::max(latest_, time);
}

void Schedule::restart() {
  stragglers_.clear();
  latest_ = no_time;
  ring_->rewind(Cursor::settle);
  ring_->for_each([this](Ref ref) {
    Record& record = (*ring_)[ref];
    if (!record.is_prediction() || record.counted()) return;
    record.settled = false;
    arrived(record);
  });
}

bool Schedule::is_held() const {
  const Clock& clock = ledger_->clock();
  return clock.catching_up || std::ranges::any_of(clock.leaps, [&](const Clock::Leap& leap) {
           return clock.doubts(leap, ledger_->rules().settle);
         });
}

void Schedule::settle(Ref ref) {
  ledger_->settle(ref);
  const Record& record = (*ring_)[ref];
  if (ledger_->rules().rival && record.counted() && ledger_->table().find(record.key).predictions > 1)
    matcher_->resolve(ref);
}

void Schedule::settle_due(std::ptrdiff_t& budget) {
  if (is_held()) return;
  const auto is_due = [this](const Record& record) {
    return ledger_->is_due(record.time, record.age(ledger_->clock()));
  };
  std::vector<Ref> due;
  for (; budget > 0 && !stragglers_.empty() && ledger_->is_due(stragglers_.front().first, 0); --budget) {
    std::ranges::pop_heap(stragglers_, std::greater{});
    due.clear();
    std::ranges::copy_if(ledger_->table().find(stragglers_.back().second).refs, std::back_inserter(due), [&](Ref ref) {
      return (*ring_)[ref].is_prediction() && !(*ring_)[ref].settled && is_due((*ring_)[ref]);
    });
    stragglers_.pop_back();
    for (const Ref ref : due) settle(ref);
  }
  ring_->walk(Cursor::settle, [&](Ref ref) {
    const Record& record = (*ring_)[ref];
    if (!record.is_prediction() || record.settled) return true;
    if (budget <= 0 || !is_due(record)) return false;
    --budget;
    ring_->prefetch_after(ref);
    settle(ref);
    return true;
  });
}

void Schedule::give_turns(std::ptrdiff_t& budget, const std::function<Millis()>& patience) {
  std::optional<Millis> known_patience;
  ring_->walk(Cursor::turn, [&](Ref ref) {
    const Record& record = (*ring_)[ref];
    if (!record.is_prediction() || record.tested) return true;
    if (budget <= 0 || !record.settled) return false;
    // With every earlier prediction labelled, order cannot mislead. Only a missing label needs waiting for.
    if (record.provisional && record.age(ledger_->clock()) < provisional_wait) return false;
    if (!record.labelled()) {
      if (!known_patience) known_patience = is_held() ? longest_wait : patience();
      if (record.age(ledger_->clock()) < *known_patience) return false;
    }
    --budget;
    ledger_->give_turn(ref);
    return true;
  });
}

void Schedule::expire(std::ptrdiff_t& budget) {
  ring_->walk(Cursor::expiry, [&](Ref ref) {
    const Record& record = (*ring_)[ref];
    if (record.kind == Record::Kind::gone) return true;
    if (budget <= 0 || record.age(ledger_->clock()) < ledger_->rules().wait) return false;
    // The end of a wait gives the default too.
    if (record.is_prediction() && !record.settled && is_held()) return false;
    --budget;
    ring_->prefetch_after(ref);
    if (!record.is_outcome()) {
      if (!record.settled) settle(ref);
      forgetter_->forget(ref);
    } else if (ledger_->table().find(record.key).predictions == 0) {
      forgetter_->end_wait(ref);
    }
    // Any other outcome stays until a round takes it along.
    return true;
  });
  ring_->trim();
}

void Schedule::shift(const ClockShift& shift) {
  for (auto& [time, key] : stragglers_) shift.move(time);
  std::ranges::make_heap(stragglers_, std::greater{});
  shift.move(latest_);
}

void Schedule::check() const {
  require(is_plausible(latest_) && std::ranges::all_of(stragglers_, is_plausible, &Straggler::first),
          "the join's times are out of range");
}

}  // namespace recalld
