#include "lib/stats/drop_test.hpp"

namespace recalld {
namespace {

/// The test is quickest for a drop that multiplies the odds of a miss by this.
constexpr double odds_factor = 2.25;
constexpr double raise_at = 13;
/// Bounds how long a recovery takes to show.
constexpr double most_evidence = 18;
constexpr std::uint64_t learn_every = 50;

/// The baseline is a running maximum, so a lucky streak would stay for good. Early bounds are therefore wider.
double caution(double positives) { return DropTest::least_caution + (2000 / (positives + 1000)); }

}  // namespace

void DropTest::add(bool hit, Instant time, const Rule& rule) {
  if (!raised_) {
    hits_ += hit ? 1 : 0;
    if (++positives_ % learn_every == 0) {
      const auto positives = static_cast<double>(positives_);
      inherit(wilson(static_cast<double>(hits_) / positives, positives, caution(positives)).lower);
    }
  }
  const double recall = baseline(rule).value_or(0) - rule.tolerance;
  if (recall <= 0) {
    evidence_ = 0;
    raised_ = false;
    return;
  }
  if (recall != tested_recall_) {
    tested_recall_ = recall;
    hit_step_ = -std::log(recall + (odds_factor * (1 - recall)));
    miss_step_ = hit_step_ + std::log(odds_factor);
  }

  if (evidence_ == 0) {
    since_ = time;
    hits_since_ = positives_since_ = 0;
  }
  hits_since_ += hit ? 1 : 0;
  ++positives_since_;
  evidence_ = std::clamp(evidence_ + (hit ? hit_step_ : miss_step_), 0.0, most_evidence);
  if (!raised_ && evidence_ >= raise_at) ++drops_;
  raised_ = raised_ ? evidence_ > 0 : evidence_ >= raise_at;
}

void DropTest::accept() {
  const std::uint64_t drops = drops_;
  *this = {};
  drops_ = drops;
}

void HitHistory::add(bool hit) {
  const std::size_t at = positives++ % kept;
  if (at / 8 >= bits.size()) bits.resize((at / 8) + 1);
  bits[at / 8] =
      static_cast<std::uint8_t>((bits[at / 8] & ~(1U << (at % 8))) | (static_cast<unsigned>(hit) << (at % 8)));
  hits += hit ? 1 : 0;
}

std::vector<bool> HitHistory::after(const HitHistory& earlier) const {
  constexpr std::uint64_t most = 1'000'000;
  const std::uint64_t count = positives - earlier.positives;
  const std::uint64_t exact = std::min<std::uint64_t>({count, kept, bits.size() * 8});
  std::vector<bool> recent;
  for (std::uint64_t number = positives - exact; number < positives; ++number) {
    const std::size_t at = number % kept;
    recent.push_back(at / 8 < bits.size() && ((bits[at / 8] >> (at % 8)) & 1) != 0);
  }
  const double older_hits =
      static_cast<double>(hits - earlier.hits) - static_cast<double>(std::ranges::count(recent, true));
  const double recall = ratio(older_hits, static_cast<double>(count - exact)).value_or(0);
  std::vector<bool> all(std::min(count - exact, most));
  for (std::size_t index = 0; index < all.size(); ++index) {
    all[index] = std::floor(static_cast<double>(index + 1) * recall) > std::floor(static_cast<double>(index) * recall);
  }
  all.insert(all.end(), recent.begin(), recent.end());
  return all;
}

}  // namespace recalld
