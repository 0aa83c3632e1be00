#include "lib/join/label_lag.hpp"

#include <bit>
#include <numeric>

namespace recalld {
namespace {

/// The top bits of a float are its logarithm.
constexpr std::uint32_t first_bin = std::bit_cast<std::uint32_t>(1.0F) >> 20;
/// With this many labels for each decision, even coverage is no accident.
constexpr double convincing = 100;

}  // namespace

void LabelLag::labelled(ClassId decision, Millis delay) {
  ++coverage(decision).labels;
  const std::size_t bin = (std::bit_cast<std::uint32_t>(static_cast<float>(delay + 1)) >> 20) - first_bin;
  ++delays_[std::min(bin, delays_.size() - 1)];
}

void LabelLag::advance(const Clock& clock, Millis wait) {
  if (coverage_.empty()) return;
  if (!started_) started_ = faded_ = clock.uptime;
  if (!armed_for_good_) {
    const auto convinces = [](const Coverage& one) { return one.labels >= convincing; };
    armed_for_good_ =
        clock.uptime - *started_ >= wait || (std::ranges::count_if(coverage_, convinces) >= 2 && is_even());
  }
  if (clock.uptime - faded_ < wait) return;
  faded_ = clock.uptime;
  for (double& count : delays_) count /= 2;
}

bool LabelLag::is_even() const {
  Coverage all;
  for (const Coverage& one : coverage_) all = {all.predictions + one.predictions, all.labels + one.labels};
  const auto decisions = std::ranges::count_if(coverage_, [](const Coverage& one) { return one.predictions > 0; });
  return all.labels > 0 && std::ranges::all_of(coverage_, [&](const Coverage& one) {
           if (one.predictions == 0 || one.predictions == all.predictions) return true;
           const double own = one.labels / one.predictions;
           const double rest = (all.labels - one.labels) / (all.predictions - one.predictions);
           // Among many classes, some rare one is always off by chance.
           const double chance = decisions > 2 ? 3 * std::sqrt(rest / one.predictions) : 0;
           return std::abs(own - rest) <= (0.1 * std::max(own, rest)) + chance;
         });
}

Millis LabelLag::holdback() const {
  const double total = std::reduce(delays_.begin(), delays_.end());
  if (total == delays_[0]) return 0;
  std::uint32_t bin = 0;
  for (double seen = delays_[0]; seen < 0.99 * total && bin + 1 < delays_.size();) seen += delays_[++bin];
  // Labels that come at once still trail their predictions by a message or so.
  return std::max(second, static_cast<Millis>(1.25F * std::bit_cast<float>((first_bin + bin + 1) << 20)));
}

}  // namespace recalld
