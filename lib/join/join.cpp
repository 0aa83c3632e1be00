#include "lib/join/join.hpp"

#include "lib/base/bytes.hpp"

namespace recalld {
namespace {

using Source = Record::Source;

void ensure(bool holds, const char* otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

}  // namespace

void Join::set_rules(const JoinRules& rules) {
  if (has_rules_ && (rules.settle != rules_.settle || rules.default_actual != rules_.default_actual)) retime(rules);
  // The windows of pairs start afresh with another rival.
  if (has_rules_ && rules_.rival && rules.rival != rules_.rival)
    table_.ring().for_each([this](Ref ref) { ledger_.pair(ref, std::nullopt, Ledger::Pairing::record_only); });
  rules_ = rules;
  has_rules_ = true;
  if (!std::exchange(knows_rounds_, true)) adopt_old_records();
}

void Join::retime(const JoinRules& rules) {
  const Ledger under_new_rules{table_, ledger_.changes(), rules, ledger_.clock()};
  // A retraction must find its example where it was counted.
  table_.ring().for_each([&](Ref ref) {
    if (table_[ref].counted()) under_new_rules.pin(ref, ledger_.counted_at(ref));
  });
  rules_ = rules;
  schedule_.restart();
}

void Join::adopt_old_records() {
  table_.ring().for_each([this](Ref ref) {
    table_.ring().prefetch_after(ref);
    const Record record = table_[ref];
    // A late label used to move its example, also under a default.
    if (record.counted() && table_.ring().get(ref, Extra::counted_at) == no_time)
      ledger_.pin(ref, std::max<Instant>(record.label_time, record.time + rules_.settle));
    const History history = table_.find(record.key);
    if (history.refs.size() == 1 || history.refs.front() != ref) return;
    matcher_.split_outcomes(record.key);
    matcher_.note_pairs(record.key);
  });
}

void Join::shift(const ClockShift& shift) {
  table_.ring().for_each([&](Ref ref) {
    Record& record = table_[ref];
    const Instant counted_at = ledger_.counted_at(ref);
    // A stated time is not the clock's, and goes on telling the order of its id's events.
    if (!record.stated) record.time = shift.moved(record.time);
    const bool label_stated = record.source == Source::own_line ? record.stated : record.label_stated;
    if (!label_stated) record.label_time = shift.moved(record.label_time);
    if (record.counted()) ledger_.pin(ref, shift.moved(counted_at));
  });
  table_.sort();
  schedule_.shift(shift);
}

void Join::finish(Ref ref) {
  const Record& record = table_[ref];
  const bool pairs_by_default = record.is_prediction() && !record.settled && rules_.rival;
  if (record.fresh || (pairs_by_default && table_.find(record.key).predictions > 1))
    matcher_.resolve_all(record.key, true);
  ledger_.settle(ref);
  if (record.unmatched) {
    ++ledger_.counts[JoinResult::orphaned];
    --ledger_.counts.waiting_outcomes;
  } else if (record.is_prediction() && !record.labelled()) {
    ++ledger_.counts[JoinResult::expired];
    --ledger_.counts.waiting_predictions;
  }
}

void Join::check(const std::function<bool(std::size_t)>& has_version, std::size_t classes) {
  const Ring& ring = table_.ring();
  const auto is_within = [&](Ref ref, Extra extra, double least, double most) {
    return ring.get(ref, extra) >= least && ring.get(ref, extra) <= most;
  };
  const auto is_class = [&](double id) { return id == no_class || (id >= 0 && id < static_cast<double>(classes)); };
  ring.for_each([&](Ref ref) {
    const Record& record = ring[ref];
    const bool has_class = record.labelled() || record.is_outcome();
    const bool fits_kind = record.is_prediction()
                               ? has_version(record.version) && !record.unmatched
                               : record.is_outcome() && record.tested && !record.labelled() && !record.settled;
    const bool extras_fit =
        !record.has_extras ||
        (is_class(ring.get(ref, Extra::own_actual)) && is_within(ref, Extra::counted_at, no_time, end_of_time) &&
         is_within(ref, Extra::repeat, 1, most_predictions_per_id) &&
         (ring.get(ref, Extra::rival_decision) == -1 || is_class(ring.get(ref, Extra::rival_decision))));
    require((!has_class || record.actual < classes) && is_class(record.predicted) &&
                record.source <= Source::forgotten_outcome && fits_kind && extras_fit,
            "a record of the join is not one that an event can give");
  });
  ledger_.recount();
  schedule_.check();
  sampler_.check();
}

void Join::verify() {
  ensure(ledger_.recount(), "the join's counts are not those of its records");
  table_.ring().for_each([this](Ref ref) {
    const Record& record = table_[ref];
    const History history = table_.find(record.key);
    ensure(std::ranges::count(history.refs, ref) == 1, "a record cannot be found by its id");
    ensure(table_.place_of(record, history) >
               static_cast<std::size_t>(std::ranges::find(history.refs, ref) - history.refs.begin()),
           "a history is out of order");
    ensure(record.source != Source::inline_outcome || history.refs.size() == 1, "an inline outcome is not alone");
    ensure(record.source != Source::outcome || history.outcomes() > 0, "a label has lost its outcome");
    ensure(!record.fresh || rules_.defers_rounds, "the rules have not seen a record");
    ensure(record.counted() || !ledger_.is_paired(ref), "a pair's example is not counted");
    ensure(!record.counted() || ledger_.counted_at(ref) <= ledger_.clock().now, "an example is counted in the future");
  });
}

}  // namespace recalld
