#pragma once

#include <map>
#include <random>
#include <string>

#include "lib/base/time.hpp"

namespace recalld {

/// Three made-up models whose labels come late. `spam` loses recall for a minute in every four.
class Simulation {
 public:
  static constexpr std::string_view config = R"(
defaults:
  windows: [5m, 1m, 1h, 24h, 1000]
  wait: 2m
models:
  fraud:
    classes: [legit, fraud]
    costs: {fraud: {legit: 20}, legit: {fraud: 1}}
  spam:
    classes: [ham, spam]
  pets:
    classes: [cat, dog, rabbit, fish]
)";

  explicit Simulation(Instant start) : start_(start) {}

  /// The lines that would be sent from `time` on, for `length`.
  std::string play(Instant time, Millis length);

 private:
  void fraud(Instant time);
  void spam(Instant time);
  void pets(Instant time);
  void predict(std::string_view model, Instant time, std::string_view fields);
  void label(std::string_view model, Instant time, std::string_view actual);

  bool chance(double probability) { return std::bernoulli_distribution{probability}(random_); }
  double noise() { return normal_(random_); }

  Instant start_;
  std::mt19937_64 random_{19647};  // NOLINT(cert-msc32-c,cert-msc51-cpp): each demo tells the same story
  std::normal_distribution<double> normal_;
  std::uint64_t id_ = 100'000;
  std::string lines_;
  std::multimap<Instant, std::string> outcomes_;
};

}  // namespace recalld
