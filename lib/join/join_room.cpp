// What a full join gives up: first remembered pairs, then all but a sample of ids.
//
// Each record carries the narrowest sample that it has been through, and counts for the inverse of that ratio. Whether
// it survives depends on its hash alone, never on its label or how soon that comes, so ratios stay unbiased.

#include "lib/join/join.hpp"

namespace recalld {

double Join::ratio_at(unsigned level) {
  static const auto ratios = [] {
    std::array<double, last_level + 1> table{};
    for (unsigned step = 0; step < last_level; ++step) table[step] = std::exp2(-static_cast<double>(step) / 4);
    return table;
  }();
  return ratios[level];
}

bool Join::sampled(std::uint64_t key, double ratio) {
  // Mixed again, or a sample would crowd into part of the index.
  return static_cast<double>((key * 0x9E3779B97F4A7C15U) >> 32) < ratio * 0x1p32;
}

std::size_t Join::waiting_bytes() const {
  if (ring_.size() == 0) return 0;
  return static_cast<std::size_t>(static_cast<double>(ring_.bytes()) * static_cast<double>(needed_) /
                                  static_cast<double>(ring_.size()));
}

void Join::narrow() { level_ = std::min(level_ + 1, last_level); }

void Join::widen(unsigned steps) {
  // A prediction let in after its outcome was shed would wrongly take the default.
  const bool outcomes_lead = early_outcome_at_ && clock_->uptime - *early_outcome_at_ < 10 * second;
  if (rules_.default_actual == no_class || !outcomes_lead) level_ -= std::min(level_, steps);
}

void Join::start_sweep() {
  ring_.rewind(Ring::Cursor::sweep);
  // Pairs that the drop test has yet to see cannot be forgotten. If they are what fills the join, it sees a sample.
  const auto spare = static_cast<std::int64_t>(ring_.size()) - needed_;
  if (2 * unpassed_ > spare) {
    thinning_ = std::min(thinning_ + 1, most_thinning);
  } else if (8 * unpassed_ < spare && thinning_ > 0) {
    --thinning_;
  }
}

bool Join::sweep() {
  const double ratio = sample_ratio();
  const double tested = std::ldexp(ratio, -static_cast<int>(thinning_));
  return ring_.sweep([&](Ref ref) {
    Record& record = store_->record(ref);
    if (!record.passed && !sampled(record.key, tested)) mark_passed(record);
    if (record.remembered()) {
      if (record.passed) remove(ref);
      return;
    }
    if (record.level >= level_) return;
    const bool stays = sampled(record.key, ratio);
    // A default is a guess that later outcomes correct, but only for ids in the sample. Those must stand for the rest.
    if (record.counted()) {
      const Example before = example_at(ref);
      if (stays) record.level = level_;
      sink_->reweigh(before, stays ? example_at(ref).weight : 0);
    }
    record.level = level_;
    if (stays) return;
    ++counts_[JoinResult::shed];
    remove(ref);
  });
}

}  // namespace recalld
