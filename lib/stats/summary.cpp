#include "lib/stats/summary.hpp"

#include "lib/base/archive.hpp"

namespace recalld {
namespace {

constexpr std::size_t most_bins = 4096;

/// Many classes or segments share one allowance, down to a floor.
std::size_t class_bins(std::size_t classes) { return std::clamp<std::size_t>(65536 / (classes + 1), 512, most_bins); }
std::size_t segment_bins(std::size_t segments) {
  return std::clamp<std::size_t>(65536 / (segments + 1), 256, most_bins);
}

void calibrate(Calibration& bins, double probability, bool hit, double weight, const Sum& weight_sum) {
  const double scaled = std::clamp(probability, 0.01, 1.0) * 10;
  const auto floor = static_cast<std::size_t>(scaled);
  CalibrationBin& bin = bins[static_cast<double>(floor) == scaled ? floor - 1 : floor];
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
  summary.overall.confusion.add({pair.actual, pair.predicted, pair.rival}, Confusion::Cell::of(weight));
  if (std::isnan(pair.loss_difference)) return;
  summary.overall.scored += Sum{weight};
  summary.overall.log_loss += Sum{weight * pair.loss_difference};
  double term = weight * pair.weight;
  for (double& moment : summary.loss_moments) moment += std::exchange(term, term * pair.loss_difference);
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
  const auto cell = Confusion::Cell::of(weight);
  const double loss = labelled ? log_loss(example) : std::numeric_limits<double>::quiet_NaN();
  const Sum loss_sum = std::isnan(loss) ? Sum{} : Sum{weight * loss};

  const auto add_to = [&](Tally& tally, std::size_t bins) {
    tally.confusion.add({actual, example.predicted}, cell);
    if (example.has_score() && bins > 0) tally.histogram.add(example.score(), actual == example.positive, weight, bins);
    if (std::isnan(loss)) return;
    tally.scored += cell.weight;
    tally.log_loss += loss_sum;
  };
  add_to(overall, most_bins);
  if (!example.segments.empty()) {
    grown(segments, std::ranges::max(example.segments));
    const std::size_t bins = labelled ? segment_bins(segments.size()) : 0;
    for (const SegmentId segment : example.segments) add_to(segments[segment], bins);
  }
  if (!example.scores.empty()) {
    grown(class_histograms, example.scores.size() - 1);
    const std::size_t bins = class_bins(class_histograms.size());
    for (std::size_t id = 0; id < example.scores.size(); ++id) {
      if (!std::isnan(example.scores[id])) class_histograms[id].add(example.scores[id], id == actual, weight, bins);
    }
  }
  if (labelled) add_probabilities(*this, example, weight, cell.weight);
}

void Summary::merge(const Summary& other, std::size_t detail, const Renumbering* renumbering) {
  merge_tally(overall, other.overall, detail * most_bins, renumbering);
  if (renumbering != nullptr && other.segments.size() > renumbering->segments.size()) {
    throw FormatError("a summary counts a segment that has no name");
  }
  const std::size_t bins = detail * segment_bins(std::max(segments.size(), other.segments.size()));
  for (std::size_t id = other.segments.size(); id-- > 0;) {
    merge_tally(grown(segments, renumbering != nullptr ? renumbering->segments[id] : id), other.segments[id], bins,
                renumbering);
  }
  for (std::size_t id = other.class_histograms.size(); id-- > 0;) {
    if (other.class_histograms[id].empty()) continue;
    grown(class_histograms, renumbering != nullptr ? renumbering->of_class(id) : id)
        .merge(other.class_histograms[id], detail * class_bins(other.class_histograms.size()));
  }
  brier += other.brier;
  merge_calibration(positive_calibration, other.positive_calibration);
  merge_calibration(top_calibration, other.top_calibration);
  for (std::size_t power = 0; power < loss_moments.size(); ++power) loss_moments[power] += other.loss_moments[power];
}

std::string Summary::pack(bool whole) const {
  Summary copy = *this;
  const auto freeze = [whole](Histogram& histogram, std::size_t bins) {
    histogram.freeze(whole ? 2 * bins : bins / 2);
  };
  freeze(copy.overall.histogram, most_bins);
  for (Tally& segment : copy.segments) freeze(segment.histogram, segment_bins(segments.size()));
  for (Histogram& histogram : copy.class_histograms) freeze(histogram, class_bins(class_histograms.size()));
  std::string bytes = to_bytes(copy);
  bytes.shrink_to_fit();
  return bytes;
}

Summary Summary::unpack(std::string_view bytes) { return from_bytes<Summary>(bytes); }
std::string NamedSummary::pack() const { return to_bytes(*this); }
NamedSummary NamedSummary::unpack(std::string_view bytes) { return from_bytes<NamedSummary>(bytes); }

}  // namespace recalld
