#include "lib/evaluate/event_check.hpp"

#include <fmt/core.h>

#include <numeric>

#include "lib/base/text.hpp"

namespace recalld {
namespace {

constexpr double not_a_class = std::numeric_limits<double>::quiet_NaN();
constexpr std::string_view score_type_hint = "for other scales set score_type (--score-type) to logit or raw";

std::span<const double> scores_of(const Intake& intake) {
  return std::span{intake.batch->scores}.subspan(intake.details->scores_at, intake.details->score_count);
}

NameId score_name(const Intake& intake, std::size_t index) {
  return intake.batch->name_lists[intake.details->score_names_at + index];
}

bool has_score(const Event& event) { return !std::isnan(event.value) && event.is_confidence == 0; }

void softmax(std::vector<double>& scores, double highest) {
  double total = 0;
  for (double& score : scores) {
    if (!std::isnan(score)) total += score = std::exp(score - highest);
  }
  for (double& score : scores) score /= total;
}

}  // namespace

void EventCheck::configure(const std::shared_ptr<const ModelSettings>& settings) {
  settings_ = settings;
  threshold_ = settings->effective_threshold();
  if (threshold_ && settings->score_type == ScoreType::logit) threshold_ = std::log(*threshold_ / (1 - *threshold_));
}

const std::string& EventCheck::class_of(const Intake& intake, NameId name) const {
  const auto alias = settings_->aliases.find(intake.name(name));
  return alias == settings_->aliases.end() ? intake.name(name) : alias->second;
}

std::vector<std::string> EventCheck::implied_classes(const Intake& intake) const {
  const Details& details = *intake.details;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < std::max(details.score_count, 2U); ++index) {
    names.push_back(details.form == ScoreForm::by_position ? std::to_string(index)
                                                           : class_of(intake, score_name(intake, index)));
  }
  // A ranked list is in another order on each line, and the positive class must not depend on which came first.
  if (details.form == ScoreForm::ranked_list && names.size() == 2) std::ranges::sort(names);
  return names;
}

bool EventCheck::read(Intake& intake, Outcome& outcome) {
  const Event& event = intake.event();
  outcome = {event.key, no_class, intake.time(), event.states_time != 0, intake.details->weight};
  return read_class(intake, "actual", event.actual, outcome.actual);
}

void EventCheck::refuse_early_outcome(Intake& intake, ClassId actual) const {
  intake.refuse(Reason::bad_class, [&] {
    return fmt::format(
        "actual: the outcome that came before this prediction has {}; expected one of the classes {}, which `classes` "
        "(--classes) sets",
        shown(classes_->names()[actual]), shown_list(classes_->class_names()));
  });
}

bool EventCheck::read(Intake& intake, Prediction& prediction) {
  const Event& event = intake.event();
  Example& example = prediction.example;
  const bool scores = intake.details->score_count > 0;
  if ((scores || has_score(event)) && (!check_numbers(intake) || (!classes_->fixed() && !fix_classes(intake))))
    return false;
  if (!read_class(intake, "predicted", event.predicted, example.predicted) ||
      !read_class(intake, "actual", event.actual, example.actual))
    return false;
  if (scores) {
    if (!read_scores(intake, example)) return false;
  } else if (has_score(event)) {
    if (classes_->order().size() != 2) {
      return intake.refuse(Reason::bad_score, [&] {
        return fmt::format(
            "score: found one score; expected `scores` for all {} classes, or `predicted` with `confidence`",
            classes_->order().size());
      });
    }
    decide(example, event.value);
  }
  if (!read_segments(intake, example) || !read_version(intake, example)) return false;

  if (!classes_->fixed()) classes_->learn(example.predicted, {.decisions = 1, .last_seen = context_->clock.uptime});
  example.positive = classes_->scored_class();
  example.score_type = settings_->score_type;
  if (event.is_confidence != 0) {
    example.value = event.value;
    const bool gives_score = example.score_type != ScoreType::raw && classes_->is_confidence_a_score(example.predicted);
    example.measure = gives_score ? Measure::binary_confidence : Measure::confidence;
  }
  if (!scored_ && (scores || example.has_score())) scored_ = news_ = true;
  example.weight = intake.details->weight;
  example.time = intake.time();
  prediction.stated = event.states_time != 0;
  prediction.has_id = event.key != 0;
  example.stamp = prediction.stated ? static_cast<std::uint32_t>(example.time) : 0;
  // An odd multiplier spreads a counter over all 64 bits.
  example.key = prediction.has_id ? event.key : (++keyless_ * 0xD6E8FEB86659FD93U) ^ name_hash_;
  return true;
}

bool EventCheck::check_numbers(Intake& intake) {
  if (settings_->score_type != ScoreType::probability) return true;
  const bool several = intake.details->score_count > 0;
  const auto values = several ? scores_of(intake) : std::span{&intake.event().value, 1};
  for (const double value : values) {
    if (value >= 0 && value <= 1) continue;
    return intake.refuse(Reason::bad_score, [&] {
      return fmt::format("{}: found {}; expected a probability from 0 to 1; {}", several ? "scores" : "score", value,
                         score_type_hint);
    });
  }
  const double total = std::reduce(values.begin(), values.end());
  return !several || std::abs(total - 1) <= 0.02 + 1e-12 || intake.refuse(Reason::bad_score, [&] {
    return fmt::format("scores: found a sum of {:.6g}; expected probabilities that sum to 1 within 0.02; {}", total,
                       score_type_hint);
  });
}

bool EventCheck::fix_classes(Intake& intake) {
  const auto names = implied_classes(intake);
  std::string problem = classes_->conflict(names, settings_->positive);
  for (const auto& [field, name] :
       {std::pair<const char*, NameId>{"actual", intake.event().actual}, {"predicted", intake.event().predicted}}) {
    if (name != no_name && std::ranges::count(names, class_of(intake, name)) == 0)
      problem = fmt::format("{} is {}", field, shown(intake.name(name)));
  }
  if (!problem.empty()) {
    return intake.refuse(Reason::bad_class, [&] {
      return fmt::format(
          "the scores are for the classes {}, but {}; name the classes with `classes` (--classes), the positive one "
          "last",
          shown_list(names), problem);
    });
  }
  classes_->fix(names, settings_->positive);
  news_ = true;
  return true;
}

inline bool EventCheck::read_class(Intake& intake, std::string_view field, NameId name, ClassId& id) {
  if (name == no_name) return true;
  const Intake::Resolved& known = intake.classes[name];
  id = known.id;
  return (known.model == serial_ && classes_->contains(id)) || resolve_class(intake, field, name, id);
}

bool EventCheck::resolve_class(Intake& intake, std::string_view field, NameId name, ClassId& id) {
  Intake::Resolved& known = intake.classes[name];
  if (known.model != serial_) {
    const std::string& text = class_of(intake, name);
    const auto found = classes_->fixed() ? classes_->find(text) : classes_->intern(text, limits().classes);
    if (!found && !classes_->fixed()) {
      return intake.refuse(Reason::over_limit, [&] {
        return fmt::format("{}: found the new class {}; expected at most {} classes (limits.classes)", field,
                           shown(intake.name(name)), limits().classes);
      });
    }
    known = {serial_, found.value_or(no_class)};
  }
  id = known.id;
  return !classes_->fixed() || classes_->contains(id) || intake.refuse(Reason::bad_class, [&] {
    return fmt::format("{}: found {}; expected one of the classes {}, which `classes` (--classes) sets", field,
                       shown(intake.name(name)), shown_list(classes_->class_names()));
  });
}

void EventCheck::decide(Example& example, double score) const {
  example.value = score;
  example.measure = Measure::score;
  if (example.predicted != no_class || !threshold_) return;
  // A look-up, since a branch on the score would often be guessed wrong.
  example.predicted = classes_->sides()[static_cast<std::size_t>(score >= *threshold_)];
}

bool EventCheck::read_scores(Intake& intake, Example& example) {
  const auto given = scores_of(intake);
  const auto& order = classes_->order();
  scores_.assign(classes_->names().size(), not_a_class);
  for (std::size_t index = 0; index < given.size() && given.size() == order.size(); ++index) {
    ClassId id = order[index];
    if (intake.details->form != ScoreForm::by_position && !read_class(intake, "scores", score_name(intake, index), id))
      return false;
    scores_[id] = given[index];
  }
  ClassId top = order.front();
  double highest = scores_[top];
  for (const ClassId id : order) {
    if (scores_[id] > highest) highest = scores_[top = id];
    if (!std::isnan(scores_[id])) continue;
    return intake.refuse(Reason::bad_score, [&] {
      return fmt::format("scores: found {} scores; expected one for each of the classes {}", given.size(),
                         shown_list(classes_->class_names()));
    });
  }

  const bool logits = settings_->score_type == ScoreType::logit;
  const ClassId positive = classes_->scored_class();
  if (order.size() == 2) {
    constexpr double largest = std::numeric_limits<double>::max();
    decide(example, std::clamp(scores_[positive] - (logits ? scores_[classes_->sides()[0]] : 0), -largest, largest));
    return true;
  }
  if (logits) softmax(scores_, highest);
  if (example.predicted == no_class) example.predicted = top;
  example.scores = std::span{scores_}.first(std::ranges::max(order) + std::size_t{1});
  if (positive == no_class) return true;
  const double own = scores_[positive];
  decide(example, logits ? std::clamp(std::log(own / (1 - own)), -800.0, 800.0) : own);
  return true;
}

bool EventCheck::read_segments(Intake& intake, Example& example) {
  if (intake.details->segment_count == 0) return true;
  segment_ids_.clear();
  for (const NameId name :
       std::span{intake.batch->name_lists}.subspan(intake.details->segments_at, intake.details->segment_count)) {
    Intake::Resolved& known = intake.segments[name];
    if (known.model != serial_) {
      const auto id = segments_->intern(intake.name(name), limits());
      if (!id) {
        return intake.refuse(Reason::over_limit, [&] {
          return fmt::format("segments: found the new name {}; expected at most {} names (limits.segment_names)",
                             shown(segment_parts(intake.name(name)).first), limits().segment_names);
        });
      }
      known = {serial_, *id};
    }
    segment_ids_.push_back(known.id);
  }
  example.segments = segment_ids_;
  return true;
}

bool EventCheck::read_version(Intake& intake, Example& example) {
  Intake::Resolved& known = intake.versions[intake.event().version];
  if (known.model != serial_) {
    const std::string& name = intake.name(intake.event().version);
    auto id = versions_->find(name);
    news_ = news_ || !id;
    if (!id) id = versions_->add(name);
    if (!id) {
      return intake.refuse(Reason::over_limit, [&] {
        return fmt::format(
            "version: found the new version {}; expected at most {} active ones (limits.versions); `version: null` "
            "under `fields` pools them",
            shown(name), limits().versions);
      });
    }
    known = {serial_, *id};
  }
  example.version = static_cast<VersionId>(known.id);
  (*versions_)[example.version].active_at = context_->clock.uptime;
  return true;
}

}  // namespace recalld
