#include "lib/evaluate/label_lag.hpp"

#include <bit>
#include <numeric>

namespace recalld {
namespace {

/// The top bits of a float are its logarithm.
constexpr std::uint32_t first_bin = std::bit_cast<std::uint32_t>(1.0F) >> 20;
/// With this many labels for each decision, even coverage is no accident.
constexpr double convincing = 100;
/// The recent delays fade each time that there are so many more.
constexpr std::uint64_t recent_size = 1024;

Millis holdback_for(std::span<const double> delays) {
  const double total = std::reduce(delays.begin(), delays.end());
  if (total == delays[0]) return 0;
  std::uint32_t bin = 0;
  for (double seen = delays[0]; seen < 0.99 * total && bin + 1 < delays.size();) seen += delays[++bin];
  // Labels that come at once still trail their predictions by a message or so.
  return std::max(second, static_cast<Millis>(1.25F * std::bit_cast<float>((first_bin + bin + 1) << 20)));
}

}  // namespace

void LabelLag::take(const Changes& changes, const Clock& clock) {
  for (const Example& prediction : changes.predictions) ++coverage(prediction.predicted).predictions;
  Millis youngest = end_of_time;
  for (const Change& change : changes.examples) {
    if (change.kind != Change::Kind::matched && change.kind != Change::Kind::labelled_itself) continue;
    ++coverage(change.example.predicted).labels;
    youngest = std::min(youngest, change.age);
    // A label on a prediction's own line says nothing of how long outcomes take.
    if (change.kind != Change::Kind::matched) continue;
    const std::size_t bin = std::min<std::size_t>(
        (std::bit_cast<std::uint32_t>(static_cast<float>(change.age + 1)) >> 20) - first_bin, delays_.size() - 1);
    ++delays_[bin];
    ++recent_delays_[bin];
    if (++recent_count_ % recent_size != 0) continue;
    for (double& count : recent_delays_) count = std::floor(count / 2);
  }
  if (youngest != end_of_time) newest_labelled_ = std::max(newest_labelled_.value_or(no_time), clock.uptime - youngest);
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

Millis LabelLag::holdback() const { return std::max(holdback_for(delays_), holdback_for(recent_delays_)); }

}  // namespace recalld
