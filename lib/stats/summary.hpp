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

  template <class Fields> void persist(Fields& fields) {
    fields(1, confusion);
    fields(2, histogram);
    fields(3, scored);
    fields(4, log_loss);
  }
};

struct CalibrationBin {
  Sum weight;
  Sum probability;
  Sum hits;

  template <class Fields> void persist(Fields& fields) {
    fields(1, weight);
    fields(2, probability);
    fields(3, hits);
  }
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
  std::array<CompensatedSum, 3> loss_moments{};

  /// With `sign` -1, takes the example out.
  void add(const Example& example, Subject subject, double sign = 1);
  void merge(const Summary& other, double detail = bins::usual, const Renumbering* renumbering = nullptr);

  /// The scores of a binary task's positive class, or else of the class `id` against the rest.
  [[nodiscard]] Ranking ranking(ClassId id, Task task) const;

  [[nodiscard]] std::string pack(double detail) const;
  /// Throws FormatError.
  static Summary unpack(std::string_view bytes);

  template <class Fields> void persist(Fields& fields) {
    fields(1, overall);
    fields(2, segments);
    fields(3, class_histograms);
    fields(4, brier);
    fields(5, positive_calibration);
    fields(6, top_calibration);
    fields(7, loss_moments);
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

  template <class Fields> void persist(Fields& fields) {
    fields(1, classes);
    fields(2, segments);
    fields(3, positive);
    fields(4, packed);
  }
};

}  // namespace recalld
