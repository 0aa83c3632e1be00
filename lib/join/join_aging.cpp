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
  account(record, -1);
  record.passed = true;
  account(record, 1);
  const Example example = example_at(ref);
  sink_->test(example);
  sink_->pass(example);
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

void Join::finish() {
  // Sorting is for files whose rows are out of order; most are not.
  bool in_order = briefs_.empty();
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
  const JoinCounts counts = counts_;

  const auto by_time = [](const auto& first, const auto& second) { return first.time < second.time; };
  if (!std::ranges::is_sorted(briefs_, by_time)) std::ranges::stable_sort(briefs_, by_time);
  const auto test_briefs_until = [&](Instant time) {
    for (; !briefs_.empty() && briefs_.front().time <= time; briefs_.pop_front()) {
      const Brief brief = briefs_.front();
      Example example;
      example.predicted_at = brief.time;
      example.version = brief.version;
      example.actual = brief.actual;
      example.predicted = brief.hit != 0 ? example.actual : static_cast<ClassId>(example.actual ^ 1U);
      sink_->test(example);
    }
  };
  if (in_order) {
    ring_.for_each([this](Ref ref) { pass(ref); });
  } else {
    struct Turn {
      Instant time;
      Ref ref;
    };
    std::vector<Turn> turns;
    ring_.for_each([&](Ref ref) { turns.push_back({store_->record(ref).time, ref}); });
    std::ranges::stable_sort(turns, by_time);
    for (const Turn& turn : turns) {
      test_briefs_until(turn.time);
      pass(turn.ref);
    }
    test_briefs_until(end_of_time);
  }
  counts_ = counts;
}

}  // namespace recalld
