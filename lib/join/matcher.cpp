#include "lib/join/matcher.hpp"

namespace recalld {
namespace {

using Source = Record::Source;

int rank_of(JoinResult result) {
  constexpr std::array order{JoinResult::duplicate, JoinResult::confirmed, JoinResult::matched, JoinResult::corrected};
  return static_cast<int>(std::ranges::find(order, result) - order.begin());
}

}  // namespace

ClassId Matcher::own_label(Ref ref) const {
  const Record& record = (*table_)[ref];
  return record.source == Source::own_line ? record.label()
                                           : static_cast<ClassId>(table_->ring().get(ref, Extra::own_actual));
}

void Matcher::split_outcomes(std::uint64_t key) {
  const History history = table_->find(key);
  refs_.assign(history.refs.begin(), history.refs.end());
  std::size_t held = refs_.size();
  for (const Ref ref : refs_) {
    Record& prediction = (*table_)[ref];
    if (prediction.source != Source::inline_outcome) continue;
    prediction.source = Source::outcome;
    Record outcome =
        Record::of_outcome(key, prediction.actual, prediction.label_time, prediction.label_stated, ledger_->clock());
    outcome.outcome_first = prediction.outcome_first;
    const double weight = table_->ring().get(ref, Extra::label_weight);
    table_->ring().set(ledger_->insert(outcome, held++), Extra::label_weight, weight);
  }
}

void Matcher::load(std::span<const Ref> refs) {
  refs_.assign(refs.begin(), refs.end());
  events_.clear();
  for (const Ref ref : refs_) {
    const Record& record = (*table_)[ref];
    const bool outcome = record.is_outcome();
    events_.push_back({record.time, record.stated, outcome, static_cast<VersionId>(record.version),
                       outcome ? static_cast<ClassId>(record.actual) : own_label(ref),
                       outcome ? table_->ring().get(ref, Extra::label_weight) : 1, record.rescored});
  }
  apply_rounds(events_, ledger_->rules().reach);
  comes_back_ = std::ranges::any_of(events_, [](const RoundEvent& one) { return one.rescored || one.repeat > 1; });
}

void Matcher::resolve(Ref changed) {
  const History history = table_->find((*table_)[changed].key);
  const auto record_at = [&](std::size_t place) -> const Record& { return (*table_)[history.refs[place]]; };
  // A round that was scored anew does not depend on what is before it, nor that on it.
  const auto starts_anew = [&](std::size_t place) {
    return record_at(place).rescored && record_at(place - 1).is_outcome();
  };
  const auto place = static_cast<std::size_t>(std::find(history.refs.rbegin(), history.refs.rend(), changed).base() -
                                              history.refs.begin() - 1);
  std::size_t from = std::max<std::size_t>(place, 1) - 1;
  while (from > 0 && !starts_anew(from)) --from;
  // One round more is read, to tell whether an outcome stands before a prediction.
  std::size_t to = place + 1;
  for (int rounds = 0; to < history.refs.size() && (!starts_anew(to) || ++rounds < 2);) ++to;
  load(history.refs.subspan(from, to - from));
  apply(false);
}

void Matcher::resolve_all(std::uint64_t key, bool settles) {
  load(table_->find(key).refs);
  apply(settles);
}

void Matcher::apply(bool settles) {
  effects_.assign(refs_.size(), JoinResult::duplicate);
  for (std::size_t place = 0; place < refs_.size(); ++place) {
    const RoundEvent& event = events_[place];
    const Ref ref = refs_[place];
    Record& record = (*table_)[ref];
    if (event.is_outcome) {
      ledger_->set_unmatched(ref, event.unmatched);
      continue;
    }
    record.rescored = event.rescored;
    record.provisional = event.has_choice && !settles && (record.provisional || record.fresh);
    if (event.label != RoundEvent::none) {
      const RoundEvent& outcome = events_[event.label];
      record.label_stated = outcome.stated;
      // Both halves of the example had to stay in the sample.
      if (!record.labelled()) record.level = std::max<unsigned>(record.level, (*table_)[refs_[event.label]].level);
      const auto result =
          ledger_->relabel(ref, {Source::outcome, outcome.actual, outcome.time, outcome.weight, event.repeat});
      if (result) effects_[event.label] = std::ranges::max(effects_[event.label], *result, {}, rank_of);
    } else if (event.actual == no_class) {
      ledger_->relabel(ref, {});
    } else if (record.source != Source::own_line) {
      ledger_->relabel(ref, {Source::own_line, event.actual, event.time});
    }
    if (settles) ledger_->settle(ref);
  }
  for (std::size_t place = 0; place < refs_.size(); ++place) {
    if (events_[place].is_outcome && (*table_)[refs_[place]].fresh) count_outcome(place);
  }
  for (const Ref ref : refs_) (*table_)[ref].fresh = false;
  for_each_partner([this](Ref ref, std::optional<Ref> rival) { ledger_->pair(ref, rival, Ledger::Pairing::emit); });
}

void Matcher::count_outcome(std::size_t place) {
  const RoundEvent& outcome = events_[place];
  const auto is_older_outcome = [&](std::size_t other) {
    return other < events_.size() && events_[other].is_outcome && !(*table_)[refs_[other]].fresh;
  };
  JoinResult result = effects_[place];
  if (outcome.label != place) {
    result = JoinResult::duplicate;
  } else if (is_older_outcome(place + 1)) {
    result = outcome.says_the_same_as(events_[place + 1]) ? JoinResult::duplicate : JoinResult::superseded;
  } else if (place > 0 && events_[place - 1].is_outcome) {
    result = JoinResult::corrected;
  } else if (result == JoinResult::duplicate) {
    // It changes no label. Unless it agrees with one, it waits, or a later outcome stands in its place.
    const bool is_last = place + 1 == events_.size() || !events_[place + 1].is_outcome;
    if (place == 0) result = JoinResult::superseded;
    if (outcome.unmatched || !is_last) result = JoinResult::matched;
  }
  // Matches are counted by prediction.
  if (result != JoinResult::matched) ++ledger_->counts[result];
  if (!outcome.unmatched) note_signs(place, result);
}

void Matcher::note_signs(std::size_t place, JoinResult result) {
  IdSigns& signs = ledger_->changes().signs;
  const bool follows_outcome = place > 0 && events_[place - 1].is_outcome;
  signs.corrections += result == JoinResult::superseded || (result == JoinResult::corrected && follows_outcome) ? 1 : 0;
  if (!comes_back_) return;
  signs.untimed += !events_[place].stated || (place > 0 && !events_[place - 1].stated) ? 1 : 0;
  bool after_several = false;
  for (std::size_t next = place; next > 0 && !events_[next - 1].is_outcome && !after_several; --next)
    after_several = events_[next - 1].repeat > 1;
  signs.after_several += after_several ? 1 : 0;

  const bool carries_its_time = place > 0 && events_[place - 1].time == events_[place].time;
  const bool before_prediction = place + 1 < events_.size() && !events_[place + 1].is_outcome;
  // Where all events come at once, their arrival says nothing. Outcomes that are dated too early then show as one
  // before the first prediction, and none after the last.
  const bool early = before_prediction &&
                     (!(*table_)[refs_[place + 1]].fresh || (events_.front().is_outcome && !events_.back().is_outcome));
  signs.backdated += early && !carries_its_time ? 1 : 0;
}

template <class Visit> void Matcher::for_each_partner(const Visit& visit) const {
  const auto rival = ledger_->rules().rival;
  if (!rival) return;
  const auto is_rivals = [&](std::size_t place) {
    const Record& record = (*table_)[refs_[place]];
    return record.counted() && record.version == *rival;
  };
  const std::size_t none = refs_.size();
  std::size_t earlier = none;
  std::size_t later = 0;
  for (std::size_t place = 0; place < refs_.size(); ++place) {
    const Record& record = (*table_)[refs_[place]];
    if (is_rivals(place)) earlier = place;
    if (!record.counted() || record.version == *rival) continue;
    while (later < none && (later < place || !is_rivals(later))) ++later;
    const auto distance = [&](std::size_t other) {
      return other != none && events_[other].round == events_[place].round
                 ? std::abs(events_[other].time - events_[place].time)
                 : std::numeric_limits<Millis>::max();
    };
    const std::size_t nearest = distance(later) < distance(earlier) ? later : earlier;
    const bool fits =
        distance(nearest) != std::numeric_limits<Millis>::max() && (*table_)[refs_[nearest]].actual == record.actual;
    visit(refs_[place], fits ? std::optional{refs_[nearest]} : std::nullopt);
  }
}

void Matcher::note_pairs(std::uint64_t key) {
  if (!ledger_->rules().rival) return;
  load(table_->find(key).refs);
  for_each_partner([&](Ref ref, std::optional<Ref> rival) { ledger_->pair(ref, rival, Ledger::Pairing::record_only); });
}

void Matcher::reopen(std::uint64_t key) {
  for (const Ref ref : table_->find(key).refs) {
    Record& record = (*table_)[ref];
    record.fresh = true;
    if (record.source == Source::outcome && own_label(ref) == no_class) ledger_->withdraw(ref);
  }
}

}  // namespace recalld
