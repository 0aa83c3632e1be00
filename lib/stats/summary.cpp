#include "lib/stats/summary.hpp"

#include "lib/persist/field_reader.hpp"
#include "lib/persist/field_writer.hpp"

namespace recalld {
namespace {

std::size_t overall_bins(double detail = 1) { return shared_bins(1, 1, detail); }
std::size_t segment_bins(std::size_t segments, double detail = 1) { return shared_bins(segments, 256, detail); }

void calibrate(Calibration& bins, double probability, bool hit, double weight, const Sum& weight_sum) {
  const double scaled = probability * 10;
  const auto floor = static_cast<int>(scaled);
  CalibrationBin& bin = bins[static_cast<std::size_t>(std::clamp(floor == scaled ? floor - 1 : floor, 0, 9))];
  bin.weight += weight_sum;
  bin.probability += Sum{probability * weight};
  bin.hits += Sum{weight * static_cast<int>(hit)};
}

void merge_tally(Tally& into, const Tally& from, std::size_t bins, const Renumbering* renumbering) {
  if (renumbering != nullptr) {
    renumbering->merge(into.confusion, from.confusion);
  } else {
    from.confusion.for_each(
        [&](Confusion::Place place, const Confusion::Cell& cell) { into.confusion.add(place, cell); });
  }
  into.histogram.merge(from.histogram, bins);
  into.scored += from.scored;
  into.log_loss += from.log_loss;
}

void merge_calibration(Calibration& into, const Calibration& from) {
  for (std::size_t bin = 0; bin < into.size(); ++bin) {
    into[bin].weight += from[bin].weight;
    into[bin].probability += from[bin].probability;
    into[bin].hits += from[bin].hits;
  }
}

template <class Item> Item& grown(std::vector<Item>& items, std::size_t index) {
  if (index >= items.size()) [[unlikely]]
    items.resize(index + 1);
  return items[index];
}

void add_pair(Summary& summary, const Example& pair, double sign) {
  const double weight = sign * pair.weight;
  summary.overall.confusion.add({pair.actual, pair.predicted, pair.rival},
                                Confusion::Cell::of(weight, pair.square_factor()));
  if (std::isnan(pair.loss_difference)) return;
  summary.overall.scored += Sum{weight};
  summary.overall.log_loss += Sum{weight * pair.loss_difference};
  double term = weight * pair.weight * pair.square_factor();
  for (auto& moment : summary.loss_moments) moment += CompensatedSum{std::exchange(term, term * pair.loss_difference)};
}

/// Adds an example's Brier score and calibration.
void add_probabilities(Summary& summary, const Example& example, double weight, const Sum& weight_sum) {
  const bool right = example.actual == example.predicted;
  if (example.measure == Measure::confidence || example.measure == Measure::binary_confidence) {
    calibrate(summary.top_calibration, example.value, right, weight, weight_sum);
  }
  if (example.score_type == ScoreType::raw) return;
  if (example.has_score()) {
    const double probability = to_probability(example.score(), example.score_type);
    const bool positive = example.actual == example.positive;
    const double error = probability - static_cast<int>(positive);
    summary.brier += Sum{weight * error * error};
    calibrate(summary.positive_calibration, probability, positive, weight, weight_sum);
  } else if (!example.scores.empty()) {
    double squares = 0;
    double highest = -1;
    std::size_t top = 0;
    for (std::size_t id = 0; id < example.scores.size(); ++id) {
      const double probability = example.scores[id];
      if (std::isnan(probability)) continue;
      const double error = probability - (id == example.actual ? 1 : 0);
      squares += error * error;
      if (probability > highest || (probability == highest && id == example.predicted)) top = id;
      highest = std::max(highest, probability);
    }
    summary.brier += Sum{weight * squares};
    calibrate(summary.top_calibration, highest, top == example.actual, weight, weight_sum);
  }
}

}  // namespace

ClassId Renumbering::of_class(std::size_t id) const {
  if (id == no_class) return no_class;
  if (id >= classes.size()) throw FormatError("a summary counts a class that has no name");
  return classes[id];
}

void Renumbering::merge(Confusion& into, const Confusion& from) const {
  from.for_each([&](Confusion::Place place, const Confusion::Cell& cell) {
    into.add({of_class(place.actual), of_class(place.predicted)}, cell);
  });
}

void Summary::add(const Example& example, Subject subject, double sign) {
  if (subject == Subject::pairs) {
    add_pair(*this, example, sign);
    return;
  }
  const bool labelled = subject == Subject::examples;
  const ClassId actual = labelled ? example.actual : example.predicted;
  const double weight = sign * example.weight;
  const auto cell = Confusion::Cell::of(weight, example.square_factor());
  const double loss = labelled ? log_loss(example) : std::numeric_limits<double>::quiet_NaN();
  const Sum loss_sum = std::isnan(loss) ? Sum{} : Sum{weight * loss};

  const auto add_to = [&](Tally& tally, std::size_t bins) {
    tally.confusion.add({actual, example.predicted}, cell);
    if (example.has_score() && bins > 0) tally.histogram.add(example.score(), actual == example.positive, weight, bins);
    if (std::isnan(loss)) return;
    tally.scored += cell.weight;
    tally.log_loss += loss_sum;
  };
  add_to(overall, overall_bins());
  if (!example.segments.empty()) {
    grown(segments, std::ranges::max(example.segments));
    const std::size_t bins = labelled ? segment_bins(segments.size()) : 0;
    for (const SegmentId segment : example.segments) add_to(segments[segment], bins);
  }
  if (!example.scores.empty()) class_histograms.add(example.scores, actual, weight);
  if (labelled) add_probabilities(*this, example, weight, cell.weight);
}

void Summary::merge(const Summary& other, double detail, const Renumbering* renumbering) {
  merge_tally(overall, other.overall, overall_bins(detail), renumbering);
  if (renumbering != nullptr && other.segments.size() > renumbering->segments.size()) {
    throw FormatError("a summary counts a segment that has no name");
  }
  const std::size_t bins = segment_bins(std::max(segments.size(), other.segments.size()), detail);
  for (std::size_t id = other.segments.size(); id-- > 0;) {
    merge_tally(grown(segments, renumbering != nullptr ? renumbering->segments[id] : id), other.segments[id], bins,
                renumbering);
  }
  for (auto id = static_cast<ClassId>(detail > 0 ? other.class_histograms.size() : 0); id-- > 0;)
    class_histograms.merge(renumbering != nullptr ? renumbering->of_class(id) : id, other.class_histograms, id, detail);
  brier += other.brier;
  merge_calibration(positive_calibration, other.positive_calibration);
  merge_calibration(top_calibration, other.top_calibration);
  for (std::size_t power = 0; power < loss_moments.size(); ++power) loss_moments[power] += other.loss_moments[power];
}

Ranking Summary::ranking(ClassId id, Task task) const {
  const auto rank = [](const Histogram& histogram) { return Ranking{histogram}; };
  return task.is_binary() ? rank(overall.histogram) : class_histograms.with(id, rank);
}

std::string Summary::pack(double detail) const {
  Summary copy = *this;
  copy.overall.histogram.freeze(overall_bins(detail));
  for (Tally& segment : copy.segments) segment.histogram.freeze(segment_bins(segments.size(), detail));
  copy.class_histograms.freeze(detail);
  std::string bytes = to_bytes(copy);
  bytes.shrink_to_fit();
  return bytes;
}

Summary Summary::unpack(std::string_view bytes) { return from_bytes<Summary>(bytes); }
std::string NamedSummary::pack() const { return to_bytes(*this); }
NamedSummary NamedSummary::unpack(std::string_view bytes) { return from_bytes<NamedSummary>(bytes); }

}  // namespace recalld
