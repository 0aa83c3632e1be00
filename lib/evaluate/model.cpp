#include "lib/evaluate/model.hpp"

#include <fmt/core.h>

#include "lib/base/text.hpp"
#include "lib/evaluate/counting.hpp"

namespace recalld {
namespace {

/// So many records' changes stay in the cache until they are consumed.
constexpr std::ptrdiff_t slice_size = 256;

bool is_rounded(std::string_view id) {
  const std::size_t exponent = id.size() > 6 && id[1] == '.' ? id.size() - 4 : 0;
  return exponent > 0 && (id[exponent] | 0x20) == 'e' && id[exponent + 1] == '+' && parse_number(id);
}

}  // namespace

Model::Model(std::string name, Context& context)
    : name_(std::move(name)), context_(&context), join_(context.index, context.changes, context.clock) {}

std::string Model::conflict_with(const ModelSettings& settings) const {
  if (is_reset_by(settings)) return "";
  std::string problem = classes_.conflict_with(settings, check_.scored());
  if (check_.scored() && settings.score_type != settings_->score_type)
    problem = "its scores were read under another `score_type`";
  if (problem.empty()) return problem;
  return fmt::format("{}. To keep the data, undo the change; to discard it, set `generation: {}` for this model",
                     problem, generation_ + 1);
}

void Model::configure() {
  const bool first = !settings_;
  settings_ = {context_->settings, &context_->settings->of(name_)};
  generation_ = std::max(generation_, settings_->generation);
  classes_.configure(*settings_);
  versions_.configure(settings_);
  check_.configure(settings_);
  references_.configure(settings_, classes_, segments_, context_->settings->limits);
  drop_tests_.configure(settings_);
  schema_.reset();
  if (!first) versions_.choose_rival();
  update_rules();
}

void Model::restore() {
  segments_.check();
  lag_.check();
  versions_.check(context_->settings->of(name_).windows);
  join_.check([this](std::size_t id) { return versions_.has(id); }, classes_.names().size());
  configure();
  if (classes_.all_uses().total() > 0) return;
  // Older state did not count how often each class came.
  const auto learn = [&](ClassId id, const Classes::Use& use) {
    if (classes_.contains(id) && is_plausible(use.decisions) && is_plausible(use.labels)) classes_.learn(id, use);
  };
  const Millis now = context_->clock.uptime;
  for (const Version* version : versions_.by_age()) {
    const Counters& counters = *version->counters;
    for (std::size_t id = 0; id < counters.predictions.size(); ++id)
      learn(static_cast<ClassId>(id), {static_cast<std::int64_t>(counters.predictions[id]), 0, now});
    counters.examples.for_each(
        [&](Confusion::Place place, const auto& cell) { learn(place.actual, {0, cell.examples, now}); });
  }
}

void Model::update_rules() {
  JoinRules rules;
  rules.wait = settings_->effective_wait();
  rules.settle = settings_->settle.value_or(0);
  rules.default_actual = classes_.find(settings_->default_actual).value_or(no_class);
  // A default does not end a round, so without this an outcome would reach back for ever.
  if (rules.default_actual != no_class) rules.reach = {.after = rules.wait, .gaps = context_->clock.leaps};
  rules.predictions_per_id = context_->settings->limits.predictions_per_id;
  for (std::size_t id = 0; classes_.fixed() && id < classes_.names().size(); ++id)
    rules.foreign_classes[id] = !classes_.contains(static_cast<ClassId>(id));
  rules.positive = classes_.scored_class();
  rules.score_type = settings_->score_type;
  rules.rival = versions_.rival();
  for (std::size_t id = 0; id < versions_.end_id(); ++id)
    rules.whole_turns[id] =
        versions_.has(id) && references_.learns(versions_[static_cast<VersionId>(id)], check_.scored());
  context_->driver->adjust(rules, *settings_);
  join_.set_rules(rules);
}

template <class Event> bool Model::join_event(Intake& intake, const Event& event) {
  Changes& changes = context_->changes;
  changes.event = static_cast<std::uint32_t>(intake.index);
  const Admission::Fate fate = join_.add(event);
  if (fate == Admission::Fate::first && changes.refused.empty()) [[likely]]
    return true;
  for (const ClassId actual : std::exchange(changes.refused, {})) check_.refuse_early_outcome(intake, actual);
  const std::string_view id = intake.batch->id_of(intake.index);
  if (fate == Admission::Fate::another && is_rounded(id)) evidence_.rounded_ids.add(1, 0);
  return fate != Admission::Fate::too_many || intake.refuse(Reason::over_limit, [&] {
    return fmt::format(
        "id: {} already has as many predictions or outcomes as limits.predictions_per_id admits, {}; expected an id of "
        "its own for each case, or a higher limit",
        shown(id), context_->settings->limits.predictions_per_id);
  });
}

bool Model::add(Intake& intake) {
  EventKind kind = EventKind::outcome;
  if (intake.event().is_prediction == 0) {
    Outcome outcome;
    if (!check_.read(intake, outcome) || !join_event(intake, outcome)) return false;
  } else {
    Prediction prediction;
    const bool suits = check_.read(intake, prediction);
    if (check_.take_news()) [[unlikely]] {
      consume(intake.batch);
      versions_.choose_rival();
      update_rules();
    }
    if (!suits || !join_event(intake, prediction)) return false;
    versions_.note_prediction(prediction.example.version);
    kind = prediction.example.actual == no_class ? EventKind::prediction : EventKind::example;
  }
  ++events_[static_cast<std::size_t>(kind)];
  last_event_[static_cast<std::size_t>(kind)] = context_->clock.now;
  evidence_.rejected.add(0, 1);
  evidence_.rounded_ids.add(0, 1);
  return true;
}

void Model::consume(const Batch* batch) {
  static const Batch no_batch;
  Changes& changes = context_->changes;
  classes_.take(changes, context_->clock);
  count_changes(changes, versions_, context_->clock);
  note_misses(changes, versions_, batch != nullptr ? *batch : no_batch, classes_.task());
  for (const Example& prediction : changes.predictions) versions_[prediction.version].learner.predicted(prediction);
  lag_.take(changes, context_->clock);
  evidence_.take(changes);
  if (!changes.turns.empty()) context_->driver->order_turns(*this, changes);
  changes.clear();
}

void Model::take_turns(std::span<const Turn> turns, std::span<const Example> whole_turns) {
  drop_tests_.take(turns);
  for (const Example& example : whole_turns) {
    Version& version = versions_[example.version];
    if (!references_.learns(version, check_.scored())) continue;
    version.learner.take_turn(example);
    if (version.learner.done()) update_rules();
  }
}

void Model::note_rejected(const Intake& intake, NameId name) {
  std::uint64_t most = 0;
  for (auto count = intake.rejected.lower_bound({name, {}});
       count != intake.rejected.end() && count->first.first == name; ++count) {
    const auto lines = static_cast<std::int64_t>(count->second);
    evidence_.rejected.add(lines, lines);
    if (count->second > most) evidence_.rejection_reason = count->first.second;
    most = std::max(most, count->second);
  }
}

Millis Model::patience() const {
  if (join_.ledger().rules().settle == 0) return lag_.patience(context_->clock);
  return lag_.armed() ? 0 : longest_wait;
}

void Model::advance(std::ptrdiff_t& budget) {
  const auto in_slices = [&](const auto& work) {
    for (std::ptrdiff_t left = 0; budget > 0 && left <= 0; budget += left) {
      budget -= left = std::min(budget, slice_size);
      const std::ptrdiff_t given = left;
      work(left);
      if (left < given) consume();
    }
  };
  lag_.advance(context_->clock, settings_->effective_wait());
  Schedule& schedule = join_.schedule();
  in_slices([&](std::ptrdiff_t& left) { schedule.settle_due(left); });
  in_slices([&](std::ptrdiff_t& left) { schedule.give_turns(left, [this] { return patience(); }); });
  in_slices([&](std::ptrdiff_t& left) { schedule.expire(left); });
  evidence_.age(context_->clock);
}

void Model::age(std::ptrdiff_t& budget) {
  versions_.age(budget);
  if (versions_.end_id() < 2) return;
  versions_.choose_rival();
  if (versions_.rival() != join_.ledger().rules().rival) update_rules();
}

void Model::shift(const ClockShift& shift) {
  join_.shift(shift);
  versions_.shift(shift);
  for (Instant& time : last_event_) shift.move(time);
}

const std::shared_ptr<const Schema>& Model::schema() const {
  const bool scores_lapsed = !classes_.fixed() && !classes_.is_two_way();
  std::vector<ClassId> listed = classes_.listed();
  if (!schema_ || schema_->segments.size() != segments_.entries().size() ||
      schema_->class_names.size() != classes_.names().size() || schema_->classes != listed ||
      schema_->task != classes_.task() || schema_->scores_lapsed != scores_lapsed) {
    schema_ = std::make_shared<Schema>(Schema{name_, classes_.names(), std::move(listed), classes_.task(),
                                              segments_.entries(), settings_, scores_lapsed});
  }
  return schema_;
}

Baselines Model::baselines(const Version& version) const {
  Baselines baselines;
  references_.fill(baselines, version, *schema(), check_.scored());
  drop_tests_.fill(baselines, version, *schema_);
  return baselines;
}

ModelView Model::view() const {
  const JoinRules& rules = join_.ledger().rules();
  ModelView view{schema(), IntakeView{events_, last_event_, join_.ledger().counts, join_.sampler().ratio(),
                                      rules.default_actual != no_class || lag_.armed(),
                                      rules.settle > 0 ? rules.settle : lag_.holdback()}};
  const Task task = view.schema->task;
  const Instant now = context_->clock.now;
  for (const Version* version : versions_.by_age()) {
    VersionView& out = view.versions.emplace_back();
    out.name = version->name;
    for (const auto& spec : settings_->windows) {
      out.windows.push_back({version->examples.view(spec, now, task), version->predictions.view(spec, now, task),
                             version->pairs ? std::optional{version->pairs->view(spec, now, task)} : std::nullopt});
    }
    if (versions_.rival()) out.against = versions_[*versions_.rival()].name;
    out.counters = version->counters.lend();
    out.baselines = baselines(*version);
    version->drops.fill(out, *view.schema);
    out.missed = version->misses.list();
  }
  return view;
}

}  // namespace recalld
