// Where the join's examples go.

#include <fmt/core.h>

#include "lib/base/text.hpp"
#include "lib/engine/model.hpp"

namespace recalld {

std::uint16_t Model::count(const Example& example) {
  learn(example.actual);
  Version& version = version_of(example.version);
  version.active_at = world_->clock.uptime;
  version.counters.write().examples.add({example.actual, example.predicted}, Confusion::Cell::of(example.weight));
  return version.examples.add(example, clock());
}

void Model::retract(const Example& example, std::uint16_t hint) {
  Version& version = version_of(example.version);
  version.counters.write().retractions.add({example.actual, example.predicted}, Confusion::Cell::of(example.weight));
  version.examples.remove(example, hint, clock());
}

void Model::reweigh(const Example& example, double weight) {
  Version& version = version_of(example.version);
  Counters& counters = version.counters.write();
  (weight > example.weight ? counters.examples : counters.retractions)
      .add({example.actual, example.predicted}, Confusion::Cell::of(std::abs(weight - example.weight)));
  version.examples.adjust(example, -1, clock());
  Example reweighed = example;
  reweighed.weight = weight;
  if (weight > 0) version.examples.adjust(reweighed, 1, clock());
}

void Model::pair(const Example& example, const Example& rival, bool add) {
  auto& pairs = version_of(example.version).pairs;
  if (!pairs || against_ != rival.version) return;
  Example pair{static_cast<const ExampleCore&>(example)};
  pair.time = example.time;
  pair.rival = rival.predicted;
  pair.loss_difference = log_loss(example) - log_loss(rival);
  if (add) {
    pairs->add(pair, clock());
  } else {
    pairs->remove(pair, std::nullopt, clock());
  }
}

void Model::start_test(Version& version, ClassId id) {
  Figure baseline = reference_baseline(id);
  if (const auto predecessor = version.predecessor ? find_version(*version.predecessor) : std::nullopt) {
    baseline = std::max(baseline, version_of(*predecessor).drops.baseline(id, {}));
  }
  version.drops.test(id).inherit(baseline.value_or(0));
}

void Model::test(Verdict verdict) {
  Version& version = version_of(verdict.version);
  const ClassId id = verdict.actual;
  const bool headline = classes_.positive() == no_class || id == classes_.positive();
  // While classes are being learned, a binary model may yet turn out to have more.
  if (id == no_class || (!headline && classes_.fixed())) {
    version.drops.skip();
    return;
  }
  while (drop_rules_.size() <= id) drop_rules_.push_back(drop_rule(*settings_, classes_.names()[drop_rules_.size()]));
  if (!version.drops.has_seen(id)) start_test(version, id);
  version.drops.add(id, verdict.hit, verdict.time, drop_rules_[id], headline);
}

bool Model::learns_reference(const Version& version) const {
  return !version.learner.done() && scored_ && !reference_ && settings_->default_actual.empty();
}

bool Model::wants_examples(VersionId version) const {
  return learns_reference(version_of(version)) || (world_->offline && world_->offline->every);
}

void Model::pass(const Example& example) {
  Version& version = version_of(example.version);
  if (learns_reference(version)) version.learner.pass(example);
  if (!world_->offline || !world_->offline->every) return;

  const PeriodRule& rule = *world_->offline->every;
  if (version.period && !rule.holds(*version.period, example.predicted_at)) end_period(version);
  Period& period =
      version.period ? *version.period : version.period.emplace(rule.start(version.passed + 1, example.predicted_at));
  period.last = ++version.passed;
  if (rule.unit == PeriodRule::Unit::predictions) period.end = example.predicted_at;
  period.predictions.add(example, Subject::predictions);
  if (example.actual != no_class) period.examples.add(example, Subject::examples);
  period.dropped = period.dropped || version.drops.raised(classes_.positive());
}

void Model::end_period(Version& version) {
  if (version.period && world_->offline)
    world_->offline->on_period(*schema(), version.name, *version.period, yardsticks(version));
  version.period.reset();
}

void Model::missed(const Example& example) {
  if (example.predicted == no_class || (example.positive != no_class && example.actual != example.positive)) return;
  const std::string_view id = intake_->batch->id_of(intake_->index);
  if (id.empty() || id.size() > longest_name) return;
  Version& version = version_of(example.version);
  Miss& miss = version.missed[version.misses++ % version.missed.size()];
  miss.id = id;
  miss.time = example.predicted_at;
  miss.example = static_cast<const ExampleCore&>(example);
}

bool Model::admits(ClassId actual) {
  return !classes_.fixed() || classes_.contains(actual) || intake_->refuse(Reason::bad_class, [&] {
    return fmt::format(
        "actual: the outcome that came before this prediction has {}; expected one of the classes {}, which `classes` "
        "(--classes) sets",
        shown(classes_.names()[actual]), shown_list(classes_.class_names()));
  });
}

}  // namespace recalld
