#include "lib/join/ledger.hpp"

#include "lib/join/sample.hpp"

namespace recalld {
namespace {

using Source = Record::Source;

bool is_outcome(Source source) { return source == Source::outcome || source == Source::inline_outcome; }

}  // namespace

double Ledger::weight_of(Ref ref, double label_weight, unsigned level) const {
  const double weight = ring_->get(ref, Extra::weight) * label_weight;
  return std::min(level == 0 ? weight : weight / sample_ratio_at(level), 1e15);
}

Label Ledger::label_of(Ref ref) const {
  const Record& record = (*ring_)[ref];
  return {record.source, record.label(), record.label_time, ring_->get(ref, Extra::label_weight),
          static_cast<std::uint16_t>(ring_->get(ref, Extra::repeat))};
}

Instant Ledger::natural_time(Instant time, Instant label_time) const {
  const Instant settles_at = time + rules_->settle;
  return rules_->corrects_in_place() ? settles_at : std::max(label_time, settles_at);
}

Instant Ledger::counted_at(Ref ref) const {
  const auto pinned = static_cast<Instant>(ring_->get(ref, Extra::counted_at));
  return pinned == no_time ? natural_time((*ring_)[ref].time, (*ring_)[ref].label_time) : pinned;
}

void Ledger::pin(Ref ref, Instant time) const {
  const Instant natural = natural_time((*ring_)[ref].time, (*ring_)[ref].label_time);
  ring_->set(ref, Extra::counted_at, static_cast<double>(time == natural ? no_time : time));
}

void Ledger::read(Ref ref, Example& example) const {
  const Record& record = (*ring_)[ref];
  ring_->read(ref, example);
  example.key = record.key;
  example.weight = weight_of(ref, ring_->get(ref, Extra::label_weight), record.level);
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

void Ledger::change(Ref ref, Change::Kind kind, const Label& label, bool settled, unsigned level) {
  Record& record = (*ring_)[ref];
  const bool was_counted = record.counted();
  if (was_counted) pair(ref, std::nullopt, Pairing::emit);
  Change& change = changes_->examples.emplace_back(kind, changes_->event);
  Example& example = change.example;
  read(ref, example);
  changes_->keep(example);
  change.age = record.age(*clock_);
  change.was_counted = was_counted;
  change.is_counted = settled && label.source != Source::none;
  if (was_counted) change.before = {example.actual, example.repeat, example.weight, example.time};

  const Instant natural = natural_time(record.time, label.time);
  const bool stays = was_counted && (kind == Change::Kind::reweighed || rules_->corrects_in_place());
  if (!stays) example.time = std::min(natural, clock_->now);
  example.actual = label.actual;
  example.repeat = label.repeat;
  example.weight = weight_of(ref, label.weight, level);
  change.in_place = was_counted && change.is_counted &&
                    (stays || (change.before.actual == label.actual && change.before.weight == example.weight));

  // The record is written last, since reading bit fields that were just written stalls.
  account(record, -1);
  account(label.source == Source::none, Record::is_remembered(settled, label.source), record.tested, 1);
  if (record.source == Source::own_line && is_outcome(label.source)) ring_->set(ref, Extra::own_actual, record.actual);
  ring_->set(ref, Extra::label_weight, label.weight);
  ring_->set(ref, Extra::repeat, label.repeat);
  ring_->set(ref, Extra::counted_at,
             static_cast<double>(change.is_counted && example.time != natural ? example.time : no_time));
  if (record.level != level || record.settled != settled) {
    record.level = level;
    record.settled = settled;
  }
  record.label_time = label.time;
  record.actual = label.actual;
  record.source = label.source;
}

std::optional<JoinResult> Ledger::relabel(Ref ref, Label label) {
  const Record& record = (*ring_)[ref];
  const Label old = label_of(ref);
  if (label.source == Source::none) {
    if (!record.has_real_label() || old.source == Source::forgotten_outcome) return std::nullopt;
    if (record.settled && rules_->default_actual != no_class) label = default_for(record);
  }
  const bool first = old.source == Source::none;
  const bool agrees = !first && old.actual == label.actual && old.weight == label.weight;
  if (agrees && label.source == old.source && label.time == old.time && label.repeat == old.repeat) return std::nullopt;

  const bool matched = first && is_outcome(label.source);
  if (matched) count_match(record.time, label.time, 1);
  const Change::Kind kind = matched ? Change::Kind::matched : Change::Kind::labelled_itself;
  change(ref, first ? kind : Change::Kind::corrected, label, record.settled || is_due(record.time, record.age(*clock_)),
         record.level);
  if (first) return JoinResult::matched;
  if (!agrees) return JoinResult::corrected;
  return old.source == Source::default_actual ? std::optional{JoinResult::confirmed} : std::nullopt;
}

void Ledger::withdraw(Ref ref) {
  const Record& record = (*ring_)[ref];
  count_match(record.time, record.label_time, -1);
  change(ref, Change::Kind::withdrawn, {}, false, record.level);
}

void Ledger::count_match(Instant time, Instant label_time, int sign) {
  counts[JoinResult::matched] += sign;
  if (label_time == no_time || time == no_time) return;
  for (const auto& leap : clock_->leaps) {
    if (leap.size >= Clock::Leap::least_suspect && clock_->doubts(leap) && time <= leap.middle &&
        label_time > leap.middle)
      return;
  }
  const Millis delay = std::max<Millis>(0, std::min(label_time, clock_->now) - time);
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
  change(ref, Change::Kind::settled, defaults ? default_for(record) : label_of(ref), true, record.level);
}

void Ledger::reweigh(Ref ref, std::optional<unsigned> level) {
  Record& record = (*ring_)[ref];
  if (record.counted()) {
    change(ref, Change::Kind::reweighed, label_of(ref), level.has_value(),
           level.value_or(static_cast<unsigned>(record.level)));
  } else if (level) {
    record.level = *level;
  }
}

void Ledger::skip_turn(Ref ref) {
  Record& record = (*ring_)[ref];
  untested_ -= record.remembered() && !record.tested ? 1 : 0;
  record.tested = true;
}

void Ledger::give_turn(Ref ref) {
  const Record& record = (*ring_)[ref];
  if (record.tested) return;
  const bool is_case = ring_->get(ref, Extra::repeat) == 1 && !record.provisional;
  changes_->turns.emplace_back(std::min<Instant>(record.time, clock_->now), record.version,
                               is_case ? record.label() : no_class, record.predicted);
  if (rules_->whole_turns[record.version]) {
    Example& example = changes_->whole_turns.emplace_back();
    read(ref, example);
    changes_->keep(example);
    if (record.provisional && !rules_->defers_rounds) example.actual = no_class;
  }
  skip_turn(ref);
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
