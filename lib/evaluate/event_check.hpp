#pragma once

#include "lib/evaluate/classes.hpp"
#include "lib/evaluate/intake.hpp"
#include "lib/evaluate/segments.hpp"
#include "lib/evaluate/versions.hpp"
#include "lib/join/admission.hpp"

namespace recalld {

/// From a well-formed event to a prediction or an outcome that suits its model.
class EventCheck {
 public:
  EventCheck(std::string_view model, Context& context, Classes& classes, Segments& segments, Versions& versions)
      : context_(&context),
        serial_(++context.models_made),
        name_hash_(hash(model)),
        classes_(&classes),
        segments_(&segments),
        versions_(&versions) {}

  void configure(const std::shared_ptr<const ModelSettings>& settings);

  // These read the intake's current event, and return false once they have rejected it.
  bool read(Intake& intake, Outcome& outcome);
  /// Its lists last until the next call.
  bool read(Intake& intake, Prediction& prediction);
  /// Rejects an outcome that came before the current prediction, and before the classes were fixed without its own.
  void refuse_early_outcome(Intake& intake, ClassId actual) const;

  /// Some prediction has had a score.
  [[nodiscard]] bool scored() const { return scored_; }
  /// Whether an event has fixed the classes, brought a version or had the first score, since the last call.
  bool take_news() { return std::exchange(news_, false); }

  template <class Fields> void persist(Fields& fields) {
    fields(1, keyless_);
    fields(2, scored_);
  }

 private:
  bool check_numbers(Intake& intake);
  bool fix_classes(Intake& intake);
  bool read_class(Intake& intake, std::string_view field, NameId name, ClassId& id);
  [[gnu::noinline]] bool resolve_class(Intake& intake, std::string_view field, NameId name, ClassId& id);
  bool read_scores(Intake& intake, Example& example);
  bool read_segments(Intake& intake, Example& example);
  bool read_version(Intake& intake, Example& example);
  void decide(Example& example, double score) const;
  /// The class that a name in the events stands for.
  [[nodiscard]] const std::string& class_of(const Intake& intake, NameId name) const;
  /// The classes that an event's scores stand for, where nothing has named them.
  [[nodiscard]] std::vector<std::string> implied_classes(const Intake& intake) const;
  [[nodiscard]] const Limits& limits() const { return context_->settings->limits; }

  const Context* context_;
  /// Tells this model from all others in an intake's caches.
  std::uint32_t serial_;
  std::uint64_t name_hash_;
  Classes* classes_;
  Segments* segments_;
  Versions* versions_;
  std::shared_ptr<const ModelSettings> settings_;
  /// On the scale of the scores.
  Figure threshold_;

  std::uint64_t keyless_ = 0;
  bool scored_ = false;
  bool news_ = false;
  std::vector<double> scores_;
  std::vector<SegmentId> segment_ids_;
};

}  // namespace recalld
