// What time does to a join: settling, the drop test's turn, and the end of waits.

#include "lib/join/join.hpp"

namespace recalld {
namespace {

using Cursor = Ring::Cursor;
using Kind = Record::Kind;
using Source = Record::Source;

}  // namespace

void Join::set_rules(const JoinRules& rules) {
  if (has_rules_ && (rules.settle != rules_.settle || rules.default_actual != rules_.default_actual)) {
    // A retraction must find its example where it was counted.
    ring_.for_each([&](Ref ref) {
      Record& record = store_->record(ref);
      if (record.counted()) {
        record.label_time = example_at(ref).time;
        record.pinned = true;
      } else if (record.is_prediction()) {
        record.settled = false;
      }
    });
    ring_.rewind(Cursor::settle);
  }
  rules_ = rules;
  has_rules_ = true;
}

void Join::settle(Ref ref) {
  Record& record = store_->record(ref);
  if (!record.is_prediction() || record.settled) return;
  Group group;
  find(record.key, group);
  pair_up(group, false);
  account(record, -1);
  record.settled = true;
  account(record, 1);
  if (record.labelled()) {
    record.hint = sink_->count(example_at(ref));
  } else if (rules_.default_actual != no_class) {
    attach(ref, {rules_.default_actual, record.time + rules_.settle}, Source::default_actual);
    ++counts_[JoinResult::defaulted];
  }
  pair_up(group, true);
}

void Join::settle_due(std::ptrdiff_t& budget) {
  for (; budget > 0 && !stragglers_.empty() && is_due(stragglers_.front().first); --budget) {
    std::ranges::pop_heap(stragglers_, std::greater{});
    Group group;
    find(stragglers_.back().second, group);
    stragglers_.pop_back();
    for (const Ref ref : group) {
      if (is_due(store_->record(ref).time)) settle(ref);
    }
  }
  for (; const auto ref = ring_.at(Cursor::settle); ring_.step(Cursor::settle)) {
    const Record& record = store_->record(*ref);
    if (!record.is_prediction() || record.settled) continue;
    if (budget <= 0 || !is_due(record.time)) return;
    --budget;
    ring_.prefetch_after(*ref);
    settle(*ref);
  }
}

void Join::pass(Ref ref) {
  Record& record = store_->record(ref);
  if (record.passed) return;
  mark_passed(record);
  sink_->test(Verdict(record.time, record.version, record.label(), record.predicted));
  if (sink_->wants_examples(record.version)) sink_->pass(example_at(ref));
}

void Join::pass_due(std::ptrdiff_t& budget) {
  std::optional<Millis> patience;
  for (; const auto ref = ring_.at(Cursor::pass); ring_.step(Cursor::pass)) {
    const Record& record = store_->record(*ref);
    if (!record.is_prediction() || record.passed) continue;
    if (budget <= 0 || !record.settled) return;
    // With every earlier prediction labelled, order cannot mislead. Only a missing label needs waiting for.
    if (!record.labelled()) {
      if (!patience)
        patience = !armed() || clock_->catching_up ? longest_wait : (rules_.settle > 0 ? 0 : lag_.holdback());
      if (record.age(*clock_) < *patience) return;
    }
    --budget;
    pass(*ref);
  }
}

void Join::end_wait(const Record& record) {
  if (record.kind == Kind::outcome) ++counts_[JoinResult::orphaned];
  if (record.is_prediction() && !record.labelled()) ++counts_[JoinResult::expired];
}

void Join::advance(std::ptrdiff_t& budget) {
  if (rules_.offline) return;
  lag_.advance(*clock_, rules_.wait);
  if (!clock_->catching_up) settle_due(budget);
  pass_due(budget);
  for (; const auto ref = ring_.at(Cursor::expiry); ring_.step(Cursor::expiry)) {
    const Record& record = store_->record(*ref);
    if (record.kind == Kind::gone) continue;
    if (budget <= 0 || record.age(*clock_) < rules_.wait) break;
    --budget;
    ring_.prefetch_after(*ref);
    settle(*ref);
    pass(*ref);
    end_wait(record);
    remove(*ref);
  }
  ring_.trim();
}

void Join::shift(const ClockShift& shift) {
  ring_.for_each([&](Ref ref) {
    Record& record = store_->record(ref);
    record.time = shift.moved(record.time);
    record.label_time = shift.moved(record.label_time);
  });
  for (auto& [time, key] : stragglers_) shift.move(time);
  std::ranges::make_heap(stragglers_, std::greater{});
  shift.move(latest_);
}

void Join::finish() {
  // Sorting is for files whose rows are out of order; most are not.
  bool in_order = verdicts_.empty();
  Instant latest = no_time;
  ring_.for_each([&](Ref ref) {
    const Record& record = store_->record(ref);
    settle(ref);
    end_wait(record);
    if (record.passed) return;
    in_order = in_order && record.time >= latest;
    latest = record.time;
  });
  counts_.waiting_predictions = counts_.waiting_outcomes = 0;
  in_order ? ring_.for_each([this](Ref ref) { pass(ref); }) : pass_by_time();
}

void Join::pass_by_time() {
  struct Turn {
    Instant time;
    Ref ref;
  };
  std::vector<Turn> turns;
  ring_.for_each([&](Ref ref) { turns.push_back({store_->record(ref).time, ref}); });
  const auto by_time = [](const auto& first, const auto& second) { return first.time < second.time; };
  std::ranges::stable_sort(turns, by_time);
  if (!std::ranges::is_sorted(verdicts_, by_time)) std::ranges::stable_sort(verdicts_, by_time);

  const auto test_until = [&](Instant time) {
    for (; !verdicts_.empty() && verdicts_.front().time <= time; verdicts_.pop_front()) sink_->test(verdicts_.front());
  };
  for (const Turn& turn : turns) {
    test_until(turn.time);
    pass(turn.ref);
  }
  test_until(end_of_time);
}

}  // namespace recalld
