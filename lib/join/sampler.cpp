#include "lib/join/sampler.hpp"

#include "lib/base/bytes.hpp"

namespace recalld {

std::size_t Sampler::waiting_bytes() const {
  const Ring& ring = table_->ring();
  if (ring.size() == 0) return 0;
  return static_cast<std::size_t>(static_cast<double>(ring.bytes()) * static_cast<double>(ledger_->needed()) /
                                  static_cast<double>(ring.size()));
}

void Sampler::note_early(const Record& outcome) {
  if (outcome.level > 0 && outcome.age(ledger_->clock()) > second) early_outcome_at_ = ledger_->clock().uptime;
}

void Sampler::widen(unsigned steps) {
  // A prediction let in after its outcome was shed would wrongly take the default.
  const bool outcomes_lead = early_outcome_at_ && ledger_->clock().uptime - *early_outcome_at_ < 10 * second;
  if (ledger_->rules().default_actual == no_class || !outcomes_lead) level_ -= std::min(level_, steps);
}

void Sampler::start_sweep() {
  table_->ring().rewind(Ring::Cursor::sweep);
  // Pairs that the drop test has yet to see cannot be forgotten. If they are what fills the join, it sees a sample.
  const auto spare = static_cast<std::int64_t>(table_->ring().size()) - ledger_->needed();
  if (2 * ledger_->untested() > spare) {
    thinning_ = std::min(thinning_ + 1, most_thinning);
  } else if (8 * ledger_->untested() < spare && thinning_ > 0) {
    --thinning_;
  }
}

bool Sampler::sweep() {
  const double tested = std::ldexp(ratio(), -static_cast<int>(thinning_));
  return table_->sweep([&](Ref ref) {
    const Record& record = (*table_)[ref];
    if (!record.tested && !is_sampled(record.key, tested)) ledger_->skip_turn(ref);
    if (record.remembered()) {
      if (record.tested) forgetter_->forget(ref);
    } else if (record.level < level_ && !admits(record.key)) {
      forgetter_->shed(record.key);
    } else if (record.level < level_ && (record.is_prediction() || record.unmatched)) {
      const bool paired = ledger_->is_paired(ref);
      ledger_->reweigh(ref, level_);
      if (paired) matcher_->resolve(ref);
    }
  });
}

void Sampler::check() const {
  require(level_ <= last_sample_level && thinning_ <= most_thinning && is_plausible(early_outcome_at_.value_or(0)),
          "the join's sample is out of range");
}

}  // namespace recalld
