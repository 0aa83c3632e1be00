#include "lib/join/ledger.hpp"

#include "lib/join/sample.hpp"

namespace recalld {
namespace {

using Source = Record::Source;

bool is_outcome(Source source) { return source == Source::outcome || source == Source::inline_outcome; }

}  // namespace

double Ledger::weight_of(Ref ref) const {
  const Record& record = (*ring_)[ref];
  if (!record.has_extras && record.level == 0) [[likely]]
    return 1;
  const double weight = ring_->get(ref, Extra::weight) * ring_->get(ref, Extra::label_weight);
  return std::min(weight / sample_ratio_at(record.level), 1e15);
}

Instant Ledger::natural_time(const Record& record) const {
  const Instant settles_at = record.time + rules_->settle;
  return rules_->corrects_in_place() ? settles_at : std::max<Instant>(record.label_time, settles_at);
}

Instant Ledger::counted_at(Ref ref) const {
  const auto pinned = static_cast<Instant>(ring_->get(ref, Extra::counted_at));
  return pinned == no_time ? natural_time((*ring_)[ref]) : pinned;
}

void Ledger::pin(Ref ref, Instant time) const {
  ring_->set(ref, Extra::counted_at, static_cast<double>(time == natural_time((*ring_)[ref]) ? no_time : time));
}

void Ledger::read(Ref ref, Example& example) const {
  const Record& record = (*ring_)[ref];
  ring_->read(ref, example);
  example.key = record.key;
  example.weight = weight_of(ref);
  example.actual = record.label();
  example.predicted = record.predicted;
  example.positive = rules_->positive;
  example.measure = record.measure;
  example.score_type = rules_->score_type;
  example.repeat = static_cast<std::uint16_t>(ring_->get(ref, Extra::repeat));
  example.stamp = record.stated ? static_cast<std::uint32_t>(record.time) : 0;
  example.version = record.version;
  example.predicted_at = std::min<Instant>(record.time, clock_->now);
  example.time = counted_at(ref);
}

bool Ledger::is_due(Instant time, Millis age) const {
  // The age settles a prediction that is dated in the future.
  if (rules_->settle == 0 || age > rules_->settle) return true;
  Instant now = clock_->now;
  for (const auto& leap : clock_->leaps) now -= !leap.downtime && clock_->doubts(leap, rules_->settle) ? leap.size : 0;
  return time + rules_->settle <= now;
}

Ref Ledger::insert(const Record& record, std::size_t held) {
  account(record, 1);
  if (record.is_prediction()) ++by_version_[record.version];
  return table_->insert(record, held);
}

void Ledger::erase(Ref ref) {
  const Record& record = (*ring_)[ref];
  account(record, -1);
  if (record.is_prediction()) --by_version_[record.version];
  table_->erase(ref);
}

bool Ledger::recount() {
  const auto totals = [this] {
    return std::tuple{counts.waiting_predictions, counts.waiting_outcomes, needed_, untested_, by_version_};
  };
  const auto before = totals();
  counts.waiting_predictions = counts.waiting_outcomes = needed_ = untested_ = 0;
  by_version_ = {};
  ring_->for_each([this](Ref ref) {
    const Record& record = (*ring_)[ref];
    account(record, 1);
    if (record.is_prediction()) ++by_version_[record.version];
  });
  return totals() == before;
}

template <class Alter> Change& Ledger::change(Ref ref, Change::Kind kind, const Alter& alter) {
  Record& record = (*ring_)[ref];
  Change& change = changes_->examples.emplace_back();
  change.kind = kind;
  change.event = changes_->event;
  change.age = record.age(*clock_);
  change.was_counted = record.counted();
  if (change.was_counted) {
    pair(ref, std::nullopt, Pairing::emit);
    change.before = {record.label(), static_cast<std::uint16_t>(ring_->get(ref, Extra::repeat)), weight_of(ref),
                     counted_at(ref)};
  }
  account(record, -1);
  alter(record);
  account(record, 1);
  change.is_counted = record.counted();
  if (change.is_counted) {
    const bool stays = change.was_counted && (kind == Change::Kind::reweighed || rules_->corrects_in_place());
    pin(ref, stays ? change.before.time : std::min(natural_time(record), clock_->now));
    change.in_place = stays || (change.was_counted && change.before.actual == record.actual &&
                                change.before.weight == weight_of(ref));
  }
  read(ref, change.example);
  changes_->keep(change.example);
  return change;
}

void Ledger::write_label(Ref ref, const Label& label) {
  Record& record = (*ring_)[ref];
  if (record.source == Source::own_line && is_outcome(label.source)) ring_->set(ref, Extra::own_actual, record.actual);
  record.source = label.source;
  record.actual = label.actual;
  record.label_time = label.time;
  ring_->set(ref, Extra::label_weight, label.weight);
  ring_->set(ref, Extra::repeat, label.repeat);
}

std::optional<JoinResult> Ledger::relabel(Ref ref, Label label) {
  const Record& record = (*ring_)[ref];
  const Source old = record.source;
  if (label.source == Source::none) {
    if (!record.has_real_label() || old == Source::forgotten_outcome) return std::nullopt;
    if (record.settled && rules_->default_actual != no_class)
      label = {Source::default_actual, rules_->default_actual, record.time};
  }
  const bool agrees =
      old != Source::none && record.actual == label.actual && ring_->get(ref, Extra::label_weight) == label.weight;
  if (agrees && label.source == old && record.label_time == label.time &&
      ring_->get(ref, Extra::repeat) == label.repeat) {
    return std::nullopt;
  }

  const bool matched = old == Source::none && is_outcome(label.source);
  const Change::Kind first = matched ? Change::Kind::matched : Change::Kind::labelled_itself;
  change(ref, old == Source::none ? first : Change::Kind::corrected, [&](Record& changed) {
    write_label(ref, label);
    changed.settled = changed.settled || is_due(changed.time, changed.age(*clock_));
  });
  if (matched) count_match(record, 1);
  if (old == Source::none) return JoinResult::matched;
  if (!agrees) return JoinResult::corrected;
  return old == Source::default_actual ? std::optional{JoinResult::confirmed} : std::nullopt;
}

void Ledger::withdraw(Ref ref) {
  count_match((*ring_)[ref], -1);
  change(ref, Change::Kind::withdrawn, [&](Record& record) {
    write_label(ref, {});
    record.settled = false;
  });
}

void Ledger::count_match(const Record& record, int sign) {
  counts[JoinResult::matched] += sign;
  if (record.label_time == no_time || record.time == no_time) return;
  for (const auto& leap : clock_->leaps) {
    if (clock_->doubts(leap) && record.time <= leap.middle && record.label_time > leap.middle) return;
  }
  const Millis delay = std::max<Millis>(0, std::min<Instant>(record.label_time, clock_->now) - record.time);
  std::size_t bucket = 0;
  while (bucket < JoinCounts::delay_bounds.size() && delay > JoinCounts::delay_bounds[bucket]) ++bucket;
  counts.delays[bucket] += sign;
  counts.delay_seconds += sign * to_seconds(delay);
}

void Ledger::settle(Ref ref) {
  Record& record = (*ring_)[ref];
  if (!record.is_prediction() || record.settled) return;
  const bool defaults = !record.labelled() && rules_->default_actual != no_class;
  if (!record.labelled() && !defaults) {
    record.settled = true;
    return;
  }
  counts[JoinResult::defaulted] += defaults ? 1 : 0;
  change(ref, Change::Kind::settled, [&](Record& changed) {
    changed.settled = true;
    if (defaults) write_label(ref, {Source::default_actual, rules_->default_actual, changed.time});
  });
}

void Ledger::reweigh(Ref ref, std::optional<unsigned> level) {
  if (!(*ring_)[ref].counted()) {
    if (level) (*ring_)[ref].level = *level;
    return;
  }
  change(ref, Change::Kind::reweighed, [&](Record& record) {
    if (level) record.level = *level;
    record.settled = level.has_value();
  });
}

void Ledger::skip_turn(Ref ref) {
  Record& record = (*ring_)[ref];
  untested_ -= record.remembered() && !record.tested ? 1 : 0;
  record.tested = true;
}

void Ledger::give_turn(Ref ref) {
  const Record& record = (*ring_)[ref];
  if (record.tested) return;
  skip_turn(ref);
  const bool is_case = ring_->get(ref, Extra::repeat) == 1;
  changes_->turns.emplace_back(std::min<Instant>(record.time, clock_->now), record.version,
                               is_case ? record.label() : no_class, record.predicted);
  if (!rules_->whole_turns[record.version]) return;
  read(ref, changes_->whole_turns.emplace_back());
  changes_->keep(changes_->whole_turns.back());
}

void Ledger::set_unmatched(Ref ref, bool unmatched) {
  Record& record = (*ring_)[ref];
  const int difference = static_cast<int>(unmatched) - static_cast<int>(record.unmatched);
  record.unmatched = unmatched;
  counts.waiting_outcomes += difference;
  changes_->signs.unmatched += difference;
}

void Ledger::emit_pair(Ref ref, bool added) {
  Example& pair = changes_->pairs.emplace_back(PairChange{{}, added}).pair;
  read(ref, pair);
  pair.scores = {};
  pair.segments = {};
  pair.rival = static_cast<ClassId>(ring_->get(ref, Extra::rival_decision));
  pair.loss_difference = ring_->get(ref, Extra::loss_difference);
}

void Ledger::pair(Ref ref, std::optional<Ref> rival, Pairing pairing) {
  const bool paired = is_paired(ref);
  if (!paired && !rival) return;
  const auto loss_of = [this](Ref one) {
    Example example;
    read(one, example);
    return log_loss(example);
  };
  const double decision = rival ? static_cast<double>((*ring_)[*rival].predicted) : -1;
  const double difference = rival ? loss_of(ref) - loss_of(*rival) : 0;
  if (decision == ring_->get(ref, Extra::rival_decision) &&
      same_number(difference, ring_->get(ref, Extra::loss_difference))) {
    return;
  }
  if (paired && pairing == Pairing::emit) emit_pair(ref, false);
  ring_->set(ref, Extra::rival_decision, decision);
  ring_->set(ref, Extra::loss_difference, difference);
  if (rival && pairing == Pairing::emit) emit_pair(ref, true);
}

}  // namespace recalld
