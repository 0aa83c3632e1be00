#include "daemon/demo/simulation.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

namespace recalld {
namespace {

/// The calibrated probability for evidence that is normal about 0 for negatives, and about `gap` for positives.
double posterior(double evidence, double gap, double prior) {
  return 1 / (1 + ((1 - prior) / prior * std::exp((gap * gap / 2) - (gap * evidence))));
}

}  // namespace

void Simulation::predict(std::string_view model, Instant time, std::string_view fields) {
  lines_ += fmt::format("{{\"model\":\"{0}\",\"id\":\"{0}-{1}\",\"time\":{2},{3}}}\n", model, id_, time, fields);
}

void Simulation::label(std::string_view model, Instant time, std::string_view actual) {
  const Instant due = time + std::uniform_int_distribution<Millis>{500, 2500}(random_);
  if (chance(0.99))
    outcomes_.emplace(due, fmt::format("{{\"model\":\"{0}\",\"id\":\"{0}-{1}\",\"time\":{2},\"actual\":\"{3}\"}}\n",
                                       model, id_, due, actual));
  ++id_;
}

void Simulation::fraud(Instant time) {
  static constexpr std::array countries{"US", "DE", "GB", "FR", "BR"};
  constexpr double prior = 0.08;
  const std::string_view country = countries.at(std::discrete_distribution<std::size_t>{40, 22, 16, 12, 10}(random_));
  const char* channel = chance(0.6) ? "app" : "web";
  const bool positive = chance(prior);
  const double shared = noise();
  for (const auto& [version, gap] : {std::pair{"v7", 3.2}, {"v8", 3.45}}) {
    const double signal = positive ? gap - (country == "BR" ? 0.5 : 0) : 0;
    const double score = posterior(signal + (0.9 * shared) + (0.436 * noise()), gap, prior);
    predict("fraud", time,
            fmt::format(R"("version":"{}","score":{:.6g},"segments":{{"country":"{}","channel":"{}"}})", version, score,
                        country, channel));
  }
  label("fraud", time, positive ? "fraud" : "legit");
}

void Simulation::spam(Instant time) {
  constexpr double prior = 0.3;
  constexpr double gap = 3.3;
  const Millis phase = (time - start_) % (4 * minute);
  const bool campaign = phase >= 20 * second && phase < 80 * second;
  const char* language = chance(0.7) ? "en" : "es";
  const bool positive = chance(prior);
  const bool disguised = campaign && chance(std::string_view{language} == "es" ? 0.65 : 0.12);
  const double score = posterior((positive && !disguised ? gap : 0) + noise(), gap, prior);
  predict("spam", time, fmt::format(R"("score":{:.6g},"segments":{{"language":"{}"}})", score, language));
  label("spam", time, positive ? "spam" : "ham");
}

void Simulation::pets(Instant time) {
  static constexpr std::array names{"cat", "dog", "rabbit", "fish"};
  static constexpr std::array priors{0.4, 0.35, 0.15, 0.1};
  constexpr double gap = 2.4;
  const std::size_t actual = std::discrete_distribution<std::size_t>{priors.begin(), priors.end()}(random_);
  std::array<double, names.size()> odds{};
  double total = 0;
  for (std::size_t index = 0; index < odds.size(); ++index) {
    total += odds.at(index) = priors.at(index) * std::exp(gap * ((index == actual ? gap : 0) + noise()));
  }
  predict("pets", time,
          fmt::format(R"("scores":[{:.6g},{:.6g},{:.6g},{:.6g}])", odds[0] / total, odds[1] / total, odds[2] / total,
                      odds[3] / total));
  label("pets", time, names.at(actual));
}

std::string Simulation::play(Instant time, Millis length) {
  for (const Instant end = time + length; time < end; ++time) {
    if (chance(0.4)) fraud(time);
    if (chance(0.3)) spam(time);
    if (chance(0.15)) pets(time);
  }
  for (; !outcomes_.empty() && outcomes_.begin()->first < time; outcomes_.erase(outcomes_.begin()))
    lines_ += outcomes_.begin()->second;
  return std::exchange(lines_, {});
}

}  // namespace recalld
