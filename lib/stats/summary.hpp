#pragma once

#include <string>

#include "lib/stats/class_histograms.hpp"
#include "lib/stats/confusion.hpp"
#include "lib/stats/ranking.hpp"

namespace recalld {

/// What a summary is of.
enum class Subject : std::uint8_t {
  examples,
  /// Labelled or not. Each stands in `actual` as its own decision.
  predictions,
  /// Two versions' predictions for one labelled id.
  pairs,
};

/// What is kept for all examples together, and for each segment value.
struct Tally {
  Confusion confusion;
  /// Of the positive class's score.
  Histogram histogram;
  /// The weight of the examples that have a loss.
  Sum scored;
  Sum log_loss;

  template <class Archive> void serialize(Archive& archive) { archive(confusion, histogram, scored, log_loss); }
};

struct CalibrationBin {
  Sum weight;
  Sum probability;
  Sum hits;

  template <class Archive> void serialize(Archive& archive) { archive(weight, probability, hits); }
};
using Calibration = std::array<CalibrationBin, 10>;

/// From one numbering of classes and segments to another.
struct Renumbering {
  std::vector<ClassId> classes;
  std::vector<SegmentId> segments;

  /// Throws FormatError for an id that it does not cover.
  [[nodiscard]] ClassId of_class(std::size_t id) const;
  void merge(Confusion& into, const Confusion& from) const;
};

/// How many bins a summary keeps, as a multiple of the usual number.
namespace bins {
inline constexpr double no_scores = 0;
/// A step is one of sixty.
inline constexpr double step = 0.5;
inline constexpr double usual = 1;
/// For what is kept once, or merged again.
inline constexpr double fine = 2;
/// For what is read and dropped.
inline constexpr double reading = 4;
}  // namespace bins

/// All that the metrics need of a set of examples. Summaries merge, and an example can be taken out again.
struct Summary {
  Tally overall;
  std::vector<Tally> segments;
  /// For models that are not binary.
  ClassHistograms class_histograms;
  Sum brier;
  Calibration positive_calibration;
  Calibration top_calibration;
  /// For pairs, whose `log_loss` sums differences d: the sums of w², w²d and w²d².
  std::array<double, 3> loss_moments{};

  /// With `sign` -1, takes the example out.
  void add(const Example& example, Subject subject, double sign = 1);
  void merge(const Summary& other, double detail = bins::usual, const Renumbering* renumbering = nullptr);

  /// The scores of the positive class, or with none, of the class `id` against the rest.
  [[nodiscard]] Ranking ranking(ClassId id, ClassId positive) const;

  [[nodiscard]] std::string pack(double detail) const;
  /// Throws FormatError.
  static Summary unpack(std::string_view bytes);

  template <class Archive> void serialize(Archive& archive) {
    archive(overall, segments, class_histograms, brier, positive_calibration, top_calibration, loss_moments);
  }
};

/// A summary with the names behind its ids, so that it means the same to another engine.
struct NamedSummary {
  std::vector<std::string> classes;
  std::vector<std::string> segments;
  std::string positive;
  std::string packed;

  [[nodiscard]] std::string pack() const;
  static NamedSummary unpack(std::string_view bytes);

  template <class Archive> void serialize(Archive& archive) { archive(classes, segments, positive, packed); }
};

}  // namespace recalld
