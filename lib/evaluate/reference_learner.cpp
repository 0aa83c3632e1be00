#include "lib/evaluate/reference_learner.hpp"

#include <fmt/core.h>

#include <set>

namespace recalld {

std::size_t actual_classes(const Summary& summary) {
  std::set<ClassId> classes;
  summary.overall.confusion.for_each([&](Confusion::Place place, const auto&) { classes.insert(place.actual); });
  return classes.size();
}

void ReferenceLearner::take_turn(const Example& example) {
  auto& [predictions, labels] = coverage_[example.predicted];
  ++predictions;
  if (example.actual != no_class) {
    ++labels;
    run_.write().add(example, Subject::examples);
  }
  if (++run_count_ % size != 0) return;
  uneven_ = std::ranges::any_of(coverage_,
                                [](const auto& entry) { return 100 * entry.second.second < 95 * entry.second.first; });
  if (uneven_) {
    run_ = {};
    run_count_ = 0;
    coverage_.clear();
  } else {
    done_ = actual_classes(*run_) > 1;
  }
}

void ReferenceLearner::fill(Baselines& baselines, const ModelSettings& settings, bool scored) const {
  if (baselines.reference) return;
  const auto source = done_ ? Reference::Source::learned : Reference::Source::first_predictions;
  if ((done_ || first_count_ >= size) && (!reference_ || reference_->source() != source))
    reference_ = std::make_shared<Reference>((done_ ? run_ : first_).lend(), source);
  baselines.reference = reference_;
  if (done_) return;
  if (!scored) {
    baselines.reason = "Estimates need a score for each class, and this model sends none.";
  } else if (!settings.default_actual.empty()) {
    baselines.reason = "A reference is not learned from default labels. Set `reference` to a file of examples.";
  } else if (uneven_) {
    baselines.reason =
        "Under 95% of some predicted class get labels, so a learned reference would mislead. Set `reference` to a file "
        "of examples.";
  } else if (run_count_ >= size) {
    baselines.reason = "The examples so far are all of one class.";
  } else {
    baselines.reason =
        fmt::format("Learning a reference: {} of {} consecutive predictions have had their labels.", run_count_, size);
  }
}

}  // namespace recalld
