#include "lib/join/admission.hpp"

namespace recalld {
namespace {

using Kind = Record::Kind;
using Source = Record::Source;

/// More than this many versions of one id are taken for an id that comes back.
constexpr std::size_t most_shadows = 8;

/// One outcome at most, and no version twice: that outcome then labels them all, in any order.
bool is_one_case(const Table& table, const History& history, const Record& record) {
  const auto is_like = [&](Ref ref) {
    return table[ref].kind == record.kind && (record.is_outcome() || table[ref].version == record.version);
  };
  return history.refs.size() <= most_shadows && std::ranges::none_of(history.refs, is_like);
}

}  // namespace

Record Admission::record_of(const Prediction& prediction) const {
  const Example& example = prediction.example;
  const bool due = ledger_->is_due(example.time, 0);
  const bool settled = due && ledger_->rules().default_actual == no_class;
  // One that counts at once has not been through the sample.
  const unsigned level = due && example.actual != no_class ? 0 : sampler_->level();
  return Record::of(Kind::prediction, example, example.version, example.time, prediction.stated, ledger_->clock(),
                    level, settled);
}

Record Admission::record_of(const Outcome& outcome) const {
  return Record::of_outcome(outcome.key, outcome.actual, outcome.time, outcome.stated, ledger_->clock());
}

const Example& Admission::announce(const Prediction& prediction) {
  Example& made = ledger_->changes().predictions.emplace_back(prediction.example);
  made.time = made.predicted_at = std::min(made.time, ledger_->clock().now);
  ledger_->changes().keep(made);
  return made;
}

Ref Admission::insert(const Prediction& prediction, const Record& record, std::size_t held) {
  const Ref ref = ledger_->insert(record, held);
  table_->ring().store(ref, prediction.example);
  schedule_->arrived(record);
  if (prediction.example.actual != no_class)
    ledger_->relabel(ref, {Source::own_line, prediction.example.actual, record.time});
  return ref;
}

Admission::Fate Admission::add(const Prediction& prediction) {
  const Example& example = prediction.example;
  if (prediction.has_id) {
    ledger_->changes().signs.labels += example.actual != no_class ? 1 : 0;
    if (const History history = table_->find(example.key); !history.refs.empty())
      return add_to_history(prediction, history);
  }
  const Example& made = announce(prediction);
  const bool may_meet_outcome = prediction.has_id && sampler_->admits(example.key);
  if (may_meet_outcome || !pass_through(made, prediction.has_id)) insert(prediction, record_of(prediction), 0);
  return Fate::first;
}

bool Admission::pass_through(const Example& prediction, bool has_id) {
  const JoinRules& rules = ledger_->rules();
  Changes& changes = ledger_->changes();
  const bool labelled = prediction.actual != no_class;
  const bool outside = !sampler_->admits(prediction.key);
  const bool in_turn =
      (!rules.holds_timed || prediction.time == no_time) && table_->ring().is_at_end(Ring::Cursor::turn);
  const auto give_turn = [&](const Example& example) {
    changes.turns.emplace_back(example.predicted_at, example.version, example.actual, example.predicted);
    if (rules.whole_turns[example.version]) changes.whole_turns.push_back(example);
  };
  if (!labelled && !has_id) {
    if (in_turn || !rules.holds_timed) {
      give_turn(prediction);
    } else {
      Record record = record_of({prediction});
      record.kind = Kind::anonymous;
      table_->ring().store(ledger_->insert(record, 0), prediction);
    }
    return true;
  }
  if (labelled && ledger_->is_due(prediction.time, 0) && (in_turn || outside)) {
    Change& change = changes.examples.emplace_back(Change::Kind::labelled_itself, changes.event);
    change.example = prediction;
    change.example.time += rules.settle;
    change.is_counted = true;
    if (in_turn) give_turn(change.example);
    return true;
  }
  ledger_->counts[JoinResult::shed] += outside ? 1 : 0;
  return outside;
}

Admission::Fate Admission::add_to_history(const Prediction& prediction, History history) {
  const Example& example = prediction.example;
  const bool full = history.predictions >= ledger_->rules().predictions_per_id;
  // A long history is not searched for a duplicate only to refuse the line.
  if (full && history.predictions >= usual_predictions_per_id) return Fate::too_many;
  if (const auto same = duplicate_of(prediction, history)) {
    repeat(prediction, *same);
    return Fate::another;
  }
  if (full) return Fate::too_many;
  if (!sampler_->admits(example.key)) {
    // The outcome of a prediction that is shed would go to the round before it.
    forgetter_->shed(example.key);
    pass_through(announce(prediction), true);
    return Fate::another;
  }
  announce(prediction);
  if (history.predictions == 0) history = without_foreign_outcomes(history);
  if (history.predictions == 0 && !history.refs.empty()) sampler_->note_early((*table_)[history.refs.back()]);

  Record record = record_of(prediction);
  if (history.refs.size() == 1 && history.predictions == 0 && example.actual == no_class) {
    const Ref early = history.refs.front();
    const Record outcome = (*table_)[early];
    if (ledger_->rules().reach.spans(record.time, outcome.time, outcome.stated)) {
      const Label label{Source::inline_outcome, static_cast<ClassId>(outcome.actual), outcome.time,
                        table_->ring().get(early, Extra::label_weight)};
      ledger_->set_unmatched(early, false);
      ledger_->erase(early);
      record.level = std::max<unsigned>(record.level, outcome.level);
      record.label_stated = outcome.stated;
      record.outcome_first = true;
      ledger_->relabel(insert(prediction, record, 0), label);
      return Fate::first;
    }
  }
  const Fate fate = history.predictions == 0 ? Fate::first : Fate::another;
  history = make_way(history, record);
  const Ref ref = insert(prediction, record, history.refs.size());
  // Most ids that wait have no outcome and no pair, so there is nothing to work out.
  const bool may_pair = ledger_->rules().rival && (*table_)[ref].counted();
  if (history.outcomes() > 0 || may_pair) resolve(ref);
  return fate;
}

Admission::Fate Admission::add(const Outcome& outcome) {
  IdSigns& signs = ledger_->changes().signs;
  ++signs.outcomes;
  ++signs.labels;
  const History history = table_->find(outcome.key);
  if (history.refs.size() == 1) [[likely]] {
    const Ref ref = history.refs.front();
    Record& prediction = (*table_)[ref];
    if (prediction.is_prediction() && !prediction.has_real_label() && !prediction.rescored && !prediction.fresh &&
        (outcome.stated || prediction.time <= ledger_->clock().now) &&
        ledger_->rules().reach.spans(prediction.time, outcome.time, outcome.stated)) {
      if (outcome.stated) prediction.label_stated = true;
      const auto result = ledger_->relabel(ref, {Source::inline_outcome, outcome.actual, outcome.time, outcome.weight});
      if (result && result != JoinResult::matched) ++ledger_->counts[*result];
      return Fate::first;
    }
  }
  if (history.predictions == 0 && !sampler_->admits(outcome.key)) {
    if (!history.refs.empty()) forgetter_->shed(outcome.key);
    ++ledger_->counts[JoinResult::shed];
    return Fate::first;
  }
  if (!history.refs.empty()) return add_to_history(outcome, history);

  Record record = record_of(outcome);
  record.level = sampler_->level();
  record.outcome_first = true;
  const Ref ref = ledger_->insert(record, 0);
  table_->ring().set(ref, Extra::label_weight, outcome.weight);
  ledger_->set_unmatched(ref, true);
  return Fate::first;
}

Admission::Fate Admission::add_to_history(const Outcome& outcome, History history) {
  if (history.outcomes() >= std::max<std::size_t>(ledger_->rules().predictions_per_id, usual_predictions_per_id))
    return Fate::too_many;
  Record record = record_of(outcome);
  record.level = history.predictions == 0 ? sampler_->level() : 0;
  history = make_way(history, record);
  const Fate fate = history.outcomes() == 0 ? Fate::first : Fate::another;
  // An outcome that says the same at another time may yet turn out to be another round's.
  if (const std::size_t place = table_->place_of(record, history); place > 0) {
    const Ref before = history.refs[place - 1];
    const Record& other = (*table_)[before];
    if (other.is_outcome() && other.actual == record.actual && other.time == record.time &&
        other.stated == record.stated && table_->ring().get(before, Extra::label_weight) == outcome.weight) {
      ++ledger_->counts[JoinResult::duplicate];
      return fate;
    }
  }
  const Ref ref = ledger_->insert(record, history.refs.size());
  table_->ring().set(ref, Extra::label_weight, outcome.weight);
  resolve(ref);
  return fate;
}

History Admission::make_way(History history, Record& record) {
  if (history.refs.size() == 1 && (*table_)[history.refs.front()].source == Source::inline_outcome) {
    matcher_->split_outcomes(record.key);
    history = table_->find(record.key);
  }
  if (history.refs.empty()) return history;
  // An event with no time of its own still follows those that came before it, if they are dated in the future.
  if (const Record& last = (*table_)[history.refs.back()];
      !record.stated && record.time != no_time && last.time > ledger_->clock().now) {
    record.time = std::min<Instant>(last.time + (last.stated ? 1 : 0), end_of_time);
  }
  if (!ledger_->rules().defers_rounds) return history;
  record.fresh = (*table_)[history.refs.front()].fresh;
  if (record.fresh || is_one_case(*table_, history, record)) return history;
  record.fresh = true;
  matcher_->reopen(record.key);
  return table_->find(record.key);
}

void Admission::resolve(Ref ref) {
  Record& record = (*table_)[ref];
  if (record.fresh) return;
  record.fresh = true;
  matcher_->resolve(ref);
}

std::optional<Ref> Admission::duplicate_of(const Prediction& prediction, const History& history) const {
  const Example& example = prediction.example;
  std::span candidates = history.refs;
  if (prediction.stated && history.untimed == 0) {
    // Those of the same time stand just before its own place.
    const std::size_t end = table_->place_of(record_of(prediction), history);
    std::size_t start = end;
    while (start > 0 && (*table_)[candidates[start - 1]].time == example.time) --start;
    candidates = candidates.subspan(start, end - start);
  }
  const auto found = std::find_if(candidates.rbegin(), candidates.rend(), [&](Ref ref) {
    const Record& record = (*table_)[ref];
    if (!record.is_prediction() || record.version != example.version || record.predicted != example.predicted ||
        (record.stated && prediction.stated && record.time != example.time)) {
      return false;
    }
    Example held;
    table_->ring().read(ref, held);
    return held.value == example.value && std::ranges::equal(held.scores, example.scores, same_number);
  });
  return found == candidates.rend() ? std::nullopt : std::optional{*found};
}

void Admission::repeat(const Prediction& prediction, Ref ref) {
  const ClassId actual = prediction.example.actual;
  const Record& record = (*table_)[ref];
  const bool had_label = record.labelled();
  // A message that is sent again comes sooner. This is more likely a new case, which cannot be told from the old one.
  if (!prediction.stated && record.has_real_label() && record.age(ledger_->clock()) > 10 * minute)
    ++ledger_->changes().signs.untimed;
  std::optional<JoinResult> result;
  if (actual != no_class && actual != matcher_->own_label(ref)) {
    const bool by_outcome = record.has_real_label() && record.source != Source::own_line;
    if (by_outcome && (prediction.stated || actual == record.actual)) {
      // The outcome has the last word.
      if (actual != record.actual) result = JoinResult::superseded;
    } else if (by_outcome) {
      // With no time of its own it is the latest word on the label, as an outcome would be.
      --ledger_->changes().signs.labels;
      std::ignore = add(Outcome{record.key, actual, prediction.example.time});
      return;
    } else {
      result = ledger_->relabel(ref, {Source::own_line, actual, prediction.example.time});
      if (!record.fresh) matcher_->resolve(ref);
    }
  }
  ledger_->changes().signs.corrections += result == JoinResult::corrected ? 1 : 0;
  ++ledger_->counts[!had_label && actual != no_class ? JoinResult::matched : result.value_or(JoinResult::duplicate)];
}

History Admission::without_foreign_outcomes(History history) {
  const auto is_foreign = [this](Ref ref) { return ledger_->rules().foreign_classes[(*table_)[ref].actual]; };
  for (auto found = history.refs.begin();
       (found = std::ranges::find_if(history.refs, is_foreign)) != history.refs.end();) {
    const Ref ref = *found;
    const std::uint64_t key = (*table_)[ref].key;
    ledger_->changes().refused.push_back((*table_)[ref].actual);
    ledger_->set_unmatched(ref, false);
    ledger_->erase(ref);
    history = table_->find(key);
  }
  return history;
}

}  // namespace recalld
