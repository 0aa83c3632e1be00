#include "lib/join/forgetter.hpp"

namespace recalld {

void Forgetter::end_wait(Ref ref) {
  const Record& record = (*table_)[ref];
  ledger_->settle(ref);
  ledger_->give_turn(ref);
  if (record.unmatched) ++ledger_->counts[JoinResult::orphaned];
  if (record.is_prediction() && !record.labelled()) ++ledger_->counts[JoinResult::expired];
  ledger_->erase(ref);
}

void Forgetter::forget(Ref prediction) {
  const History history = table_->find((*table_)[prediction].key);
  const std::span refs = history.refs;
  if (refs.size() == 1) [[likely]] {
    end_wait(prediction);
    return;
  }
  const auto is_outcome = [this](Ref ref) { return (*table_)[ref].is_outcome(); };
  const auto place = std::ranges::find(refs, prediction);
  const auto round_start = std::find_if(std::reverse_iterator{place}, refs.rend(), is_outcome).base();
  const auto is_done = [this](Ref ref) { return (*table_)[ref].counted(); };
  const bool ends_round = std::all_of(round_start, place, is_done) && (place + 1 == refs.end() || is_outcome(place[1]));
  const auto rest = ends_round ? std::find_if_not(place + 1, refs.end(), is_outcome) : place + 1;

  leaving_.assign(refs.begin(), round_start);
  std::copy_if(round_start, place, std::back_inserter(leaving_), is_done);
  leaving_.push_back(prediction);
  // An outcome that is out of this round's reach may yet meet a prediction of its own.
  std::copy_if(place + 1, rest, std::back_inserter(leaving_), [this](Ref ref) {
    return !(*table_)[ref].unmatched || (*table_)[ref].age(ledger_->clock()) >= ledger_->rules().wait;
  });

  // No later prediction may take an outcome that was meant for this one, or that comes too late for it.
  const auto next = std::find_if_not(rest, refs.end(), is_outcome);
  if (next != refs.end()) (*table_)[*next].rescored = true;
  // Those that have taken one keep it.
  for (auto kept = refs.rbegin(); history.outcomes() > 0 && !is_outcome(*kept); ++kept) {
    Record& record = (*table_)[*kept];
    if (record.source == Record::Source::outcome) record.source = Record::Source::forgotten_outcome;
  }

  for (const Ref ref : leaving_) end_wait(ref);
}

void Forgetter::shed(std::uint64_t key) {
  const std::span refs = table_->find(key).refs;
  leaving_.assign(refs.begin(), refs.end());
  for (const Ref ref : leaving_) {
    const Record& record = (*table_)[ref];
    if (record.remembered()) {
      ledger_->give_turn(ref);
    } else if (record.is_prediction() || record.unmatched) {
      // A default is a guess that later outcomes correct, but only for ids in the sample. Those stand for the rest.
      ledger_->reweigh(ref, std::nullopt);
      ++ledger_->counts[JoinResult::shed];
    }
    ledger_->erase(ref);
  }
}

}  // namespace recalld
