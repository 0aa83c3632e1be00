#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include "lib/settings/settings.hpp"

namespace recalld {

using ClassId = std::uint16_t;
using SegmentId = std::uint16_t;
using VersionId = std::uint8_t;
inline constexpr ClassId no_class = 2047;

/// What a prediction's one number means.
enum class Measure : std::uint8_t {
  none,
  /// The positive class's score.
  score,
  /// The probability of the predicted class.
  confidence,
  /// The same from a binary model, so that it gives the score too.
  binary_confidence,
};

/// What a model's headline figures are about.
struct Task {
  enum class Kind : std::uint8_t {
    /// The positive class against all the rest.
    binary,
    /// Every class, averaged.
    multiclass,
  };

  Kind kind = Kind::multiclass;
  /// `no_class` unless it is binary.
  ClassId positive = no_class;

  static Task binary(ClassId positive) { return {Kind::binary, positive}; }
  [[nodiscard]] bool is_binary() const { return kind == Kind::binary; }
  /// Whether the headline figures and the drop tests take in this class.
  [[nodiscard]] bool covers(ClassId id) const { return !is_binary() || id == positive; }

  bool operator==(const Task&) const = default;
  template <class Fields> void persist(Fields& fields) {
    fields(1, kind);
    fields(2, positive);
  }
};

/// The parts of an example that have a fixed size.
struct ExampleCore {
  std::uint64_t key = 0;
  double weight = 1;
  double value = 0;
  /// For a pair: this version's log loss less its rival's; NaN if either has none.
  double loss_difference = 0;
  ClassId actual = no_class;
  ClassId predicted = no_class;
  /// For a pair: what the other version predicted.
  ClassId rival = 0;
  /// The class that a score is for.
  ClassId positive = no_class;
  Measure measure = Measure::none;
  ScoreType score_type = ScoreType::probability;
  /// Its number among one version's predictions that share an outcome. Together they are one case.
  std::uint16_t repeat = 1;
  /// The low bits of the time that its prediction stated, which tell an id's equal predictions apart.
  std::uint32_t stamp = 0;

  /// What it adds to the sum of squared weights, over its own weight squared. The first n odd numbers sum to n², so n
  /// repeats widen an interval as one case of n times the weight would.
  [[nodiscard]] double square_factor() const { return (2 * repeat) - 1; }
  [[nodiscard]] bool has_score() const { return measure == Measure::score || measure == Measure::binary_confidence; }
  /// On the model's own scale.
  [[nodiscard]] double score() const {
    if (measure == Measure::score) return value;
    const double probability = predicted == positive ? value : 1 - value;
    return score_type == ScoreType::logit ? std::clamp(std::log(probability / (1 - probability)), -800.0, 800.0)
                                          : probability;
  }

  template <class Fields> void persist(Fields& fields) {
    fields(1, key);
    fields.sparse(2, weight, 1);
    fields(3, value);
    fields.sparse(4, loss_difference);
    fields(5, actual);
    fields(6, predicted);
    fields.sparse(7, rival);
    fields(8, positive);
    fields(9, measure);
    fields.sparse(10, score_type);
    fields.sparse(11, repeat, 1);
    fields.sparse(12, stamp);
  }
};

/// A prediction and, once `actual` is set, its label. The spans belong to whoever passes it.
struct Example : ExampleCore {
  VersionId version = 0;
  Instant predicted_at = no_time;
  /// Where it counts in time windows.
  Instant time = no_time;
  /// By class id, NaN for ids that are not among the model's classes. Logits have become probabilities.
  std::span<const double> scores;
  std::span<const SegmentId> segments;
};

inline bool same_number(double first, double second) {
  return first == second || (std::isnan(first) && std::isnan(second));
}

inline double to_probability(double score, ScoreType type) {
  return type == ScoreType::logit ? 1 / (1 + std::exp(-score)) : score;
}

/// NaN where the example has no probability for its actual class.
inline double log_loss(const Example& example) {
  constexpr double clip = 0x1p-52;
  double probability = std::numeric_limits<double>::quiet_NaN();
  if (example.score_type == ScoreType::raw) return probability;
  if (example.has_score()) {
    const double score = example.score();
    const double opposite = example.score_type == ScoreType::logit ? -score : 1 - score;
    // A look-up, since a branch on the class would often be guessed wrong.
    const std::array<double, 2> sides{opposite, score};
    probability =
        to_probability(sides[static_cast<std::size_t>(example.actual == example.positive)], example.score_type);
  } else if (!example.scores.empty()) {
    const bool scored = example.actual < example.scores.size() && !std::isnan(example.scores[example.actual]);
    probability = scored ? example.scores[example.actual] : 0;
  }
  return -std::log(std::clamp(probability, clip, 1 - clip));
}

}  // namespace recalld
