#include "lib/engine/model.hpp"

namespace recalld {
namespace {

/// A version is serving if it made one of the model's last so many predictions.
constexpr std::uint64_t serving_within = 1000;
/// Closing a step takes about as long as expiring this many records.
constexpr std::ptrdiff_t step_cost = 5000;

}  // namespace

Model::Model(std::string name, Surroundings& surroundings)
    : name_(std::move(name)),
      world_(&surroundings),
      serial_(++surroundings.models_made),
      join_(surroundings.store, *this, surroundings.clock) {}

std::string Model::objection(const ModelSettings& settings) const {
  if (is_reset_by(settings)) return "";
  std::string problem = classes_.objection(settings, scored_);
  if (scored_ && settings.score_type != settings_->score_type)
    problem = "its scores were read under another `score_type`";
  if (problem.empty()) return problem;
  return problem +
         ". To keep the data, undo the change; to discard it, set `generation: " + std::to_string(generation_ + 1) +
         "` for this model";
}

void Model::configure() {
  const bool first = !settings_;
  settings_ = {world_->settings, &world_->settings->of(name_)};
  generation_ = std::max(generation_, settings_->generation);
  const auto old_windows =
      std::exchange(windows_, world_->offline ? std::vector{WindowSpec{"all"}} : settings_->windows);
  for (auto& version : versions_) {
    if (!version || first || old_windows == windows_) continue;
    version->examples.reconfigure(windows_, clock());
    version->predictions.reconfigure(windows_, clock());
    if (version->pairs) version->pairs->reconfigure(windows_, clock());
  }
  threshold_ = settings_->effective_threshold();
  if (threshold_ && settings_->score_type == ScoreType::logit) threshold_ = std::log(*threshold_ / (1 - *threshold_));

  classes_.configure(*settings_);
  if (!settings_->default_actual.empty()) classes_.learn(classes_.intern(settings_->default_actual).value_or(0));
  load_reference();
  update_rules();
  if (!first) choose_rival();
}

void Model::load_reference() {
  reference_.reset();
  reference_baselines_.clear();
  if (settings_->reference.empty()) return;
  const auto named = NamedSummary::unpack(settings_->reference);
  Renumbering renumbering;
  for (const auto& name : named.classes) renumbering.classes.push_back(classes_.intern(name).value_or(0));
  // Of segments only the counts are needed, for their shares of traffic.
  Summary summary = Summary::unpack(named.packed);
  const auto segments = std::exchange(summary.segments, {});
  auto reference = std::make_shared<Summary>();
  reference->merge(summary, bins::reading, &renumbering);
  for (std::size_t id = 0; id < segments.size() && id < named.segments.size(); ++id) {
    const auto own = segments_.intern(named.segments[id], limits());
    if (!own) continue;
    reference->segments.resize(std::max<std::size_t>(reference->segments.size(), *own + 1U));
    renumbering.merge(reference->segments[*own].confusion, segments[id].confusion);
  }
  for (const auto& one : Decisions{reference->overall.confusion}.by_class) {
    const auto recall = one.recall.interval(DropTest::least_caution);
    reference_baselines_.push_back(recall ? Figure{recall->lower} : std::nullopt);
  }
  reference_ = std::make_shared<Reference>(std::move(reference), Reference::Source::file);
  reference_positive_ = named.positive;
}

void Model::update_rules() {
  JoinRules rules;
  rules.offline = world_->offline.has_value();
  rules.wait = settings_->effective_wait();
  rules.settle = rules.offline ? 0 : settings_->settle.value_or(0);
  rules.default_actual = classes_.find(settings_->default_actual).value_or(no_class);
  rules.predictions_per_id = limits().predictions_per_id;
  rules.positive = classes_.positive();
  rules.score_type = settings_->score_type;
  if (rules.offline && settings_->wait) rules.reach = rules.wait;
  rules.periods = world_->offline && world_->offline->every;
  rules.tests_positive_only = classes_.fixed() && rules.positive != no_class;
  join_.set_rules(rules);
  drop_rules_.clear();
  schema_.reset();
}

void Model::learn(ClassId id) {
  if (id != no_class && !classes_.contains(id) && classes_.learn(id)) update_rules();
}

std::vector<const Version*> Model::by_age() const {
  std::vector<const Version*> all;
  for (const auto& version : versions_) {
    if (version) all.push_back(&*version);
  }
  std::ranges::sort(all, {}, &Version::first_prediction);
  return all;
}

std::optional<VersionId> Model::find_version(std::string_view name) const {
  const auto found =
      std::ranges::find_if(versions_, [&](const auto& version) { return version && version->name == name; });
  return found == versions_.end() ? std::nullopt : std::optional{static_cast<VersionId>(found - versions_.begin())};
}

std::optional<VersionId> Model::add_version(const std::string& name) {
  if (by_age().size() >= limits().versions) retire(limits().version_idle);
  const auto others = by_age();
  if (others.size() >= limits().versions) return std::nullopt;
  const auto serving = std::ranges::find_if(
      others, [&](const Version* other) { return predictions_ - other->last_prediction <= serving_within; });
  const auto predecessor = serving == others.end() ? std::nullopt : std::optional{(*serving)->name};

  const auto id = static_cast<std::size_t>(std::ranges::find_if(versions_, [](const auto& slot) { return !slot; }) -
                                           versions_.begin());
  if (id == versions_.size()) versions_.emplace_back();
  Version& version = versions_[id].emplace();
  version.name = name;
  version.first_prediction = version.last_prediction = predictions_;
  version.predicted_at = version.active_at = world_->clock.uptime;
  version.examples = {Subject::examples, windows_, clock()};
  version.predictions = {Subject::predictions, windows_, clock()};
  version.predecessor = predecessor;
  choose_rival();
  return static_cast<VersionId>(id);
}

void Model::retire(Millis quiet) {
  if (world_->offline) return;
  for (std::size_t id = 0; id < versions_.size(); ++id) {
    auto& version = versions_[id];
    // The latest version stays, so that a stream that stops shows as empty windows and not as nothing.
    if (version && version->last_prediction < predictions_ && world_->clock.uptime - version->active_at >= quiet &&
        !join_.holds(static_cast<VersionId>(id))) {
      version.reset();
      if (against_ == id) against_.reset();
    }
  }
}

void Model::choose_rival() {
  const auto all = by_age();
  Millis latest = 0;
  for (const Version* version : all) latest = std::max(latest, version->predicted_at);
  const auto oldest_active = std::ranges::find_if(
      all, [&](const Version* version) { return latest - version->predicted_at < limits().version_idle; });
  std::optional<VersionId> rival;
  if (settings_->compare_to || oldest_active != all.end())
    rival = find_version(settings_->compare_to ? *settings_->compare_to : (*oldest_active)->name);

  const bool changed = std::exchange(against_, rival) != rival;
  for (std::size_t id = 0; id < versions_.size(); ++id) {
    auto& version = versions_[id];
    if (!version) continue;
    if (!rival || rival == id) {
      version->pairs.reset();
    } else if (changed || !version->pairs) {
      // Pairs with an earlier rival must not be retracted from these.
      version->pairs.emplace(Subject::pairs, windows_, clock(), version->pairs ? now() + 1 : no_time);
    }
  }
}

void Model::age(std::ptrdiff_t& budget) {
  if (versions_.size() > 1) {
    Millis quiet = std::max(limits().version_idle, settings_->effective_wait());
    for (const auto& window : windows_)
      quiet = std::max(quiet, window.kind == WindowSpec::Kind::time ? window.size : 0);
    retire(quiet);
    choose_rival();
  }
  for (auto& version : versions_) {
    if (!version || budget <= 0) continue;
    version->for_each_windows([&](Windows& windows) { budget -= windows.age(clock()) ? step_cost : 0; });
  }
}

void Model::shift(const ClockShift& shift) {
  join_.shift(shift);
  for (Instant& time : last_event_) shift.move(time);
  for (auto& version : versions_) {
    if (!version) continue;
    version->for_each_windows([&](Windows& windows) { windows.shift(shift, clock()); });
    version->drops.shift(shift);
    for (Miss& miss : version->missed) shift.move(miss.time);
  }
}

void Model::check() {
  segments_.check();
  const auto has_version = [this](std::size_t id) { return id < versions_.size() && versions_[id]; };
  require(versions_.size() <= most_versions && (!against_ || has_version(*against_)), "a model's versions disagree");
  for (auto& version : versions_) {
    if (!version) continue;
    version->for_each_windows([this](Windows& windows) { windows.check(world_->settings->of(name_).windows); });
    version->drops.check();
    require(is_plausible(version->predicted_at) && is_plausible(version->active_at), "a version's age is out of range");
  }
  join_.check(has_version, classes_.names().size());
}

bool Model::accept(const std::optional<std::string>& name) {
  bool found = false;
  for (auto& version : versions_) {
    if (!version || (name && version->name != *name)) continue;
    version->drops.accept(now());
    version->predecessor.reset();
    found = true;
  }
  return found;
}

void Model::finish() {
  join_.finish();
  for (auto& version : versions_) {
    if (version) end_period(*version);
  }
}

const std::shared_ptr<const Schema>& Model::schema() const {
  if (!schema_ || schema_->segments.size() != segments_.entries().size() ||
      schema_->class_names.size() != classes_.names().size()) {
    schema_ = std::make_shared<Schema>(
        Schema{name_, classes_.names(), classes_.listed(), classes_.positive(), segments_.entries(), settings_});
  }
  return schema_;
}

Yardsticks Model::yardsticks(const Version& version) const {
  Yardsticks yardsticks;
  const bool reference_fits = reference_positive_ == schema()->name_of(classes_.positive());
  if (reference_fits) yardsticks.reference = reference_;
  version.learner.fill(yardsticks, *settings_, scored_);
  if (reference_ && !reference_fits) yardsticks.reason = "The reference file's classes are not those of the stream.";
  if (version.counters->predictions.empty()) return yardsticks;  // Without decisions there is no recall.
  yardsticks.drop_tests = version.drops.tests(*schema());
  for (auto& test : yardsticks.drop_tests) {
    if (!test.baseline && !version.drops.has_seen(test.id)) test.baseline = reference_baseline(test.id);
  }
  return yardsticks;
}

IntakeView Model::intake_view() const {
  return {events_, last_event_, join_.counts(), join_.sample_ratio(), join_.armed(), join_.holdback()};
}

ModelView Model::view() const {
  ModelView view{schema(), intake_view(), {}};
  const ClassId positive = classes_.positive();
  for (const Version* version : by_age()) {
    VersionView& out = view.versions.emplace_back();
    out.name = version->name;
    for (const auto& spec : windows_) {
      out.windows.push_back(
          {version->examples.view(spec, now(), positive), version->predictions.view(spec, now(), positive),
           version->pairs ? std::optional{version->pairs->view(spec, now(), positive)} : std::nullopt});
    }
    if (against_) out.against = version_of(*against_).name;
    out.counters = version->counters.lend();
    out.yardsticks = yardsticks(*version);
    version->drops.fill(out, *view.schema);
    const std::size_t kept = version->missed.size();
    for (std::size_t number = version->misses - std::min(version->misses, kept); number < version->misses; ++number) {
      out.missed.push_back(version->missed[number % kept]);
    }
  }
  return view;
}

}  // namespace recalld
