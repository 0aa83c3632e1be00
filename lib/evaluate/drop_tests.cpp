#include "lib/evaluate/drop_tests.hpp"

namespace recalld {

void DropTests::start(Version& version, ClassId id) const {
  Figure baseline = references_->recall(id);
  if (const auto predecessor = version.predecessor ? versions_->find(*version.predecessor) : std::nullopt)
    baseline = std::max(baseline, (*versions_)[*predecessor].drops.baseline(id, {}));
  version.drops.test(id).inherit(baseline.value_or(0));
}

void DropTests::take(std::span<const Turn> turns) {
  const Task task = classes_->task();
  for (const Turn& turn : turns) {
    Version& version = (*versions_)[turn.version];
    const ClassId id = turn.actual;
    if (!watches(id, task)) {
      version.drops.skip();
      continue;
    }
    while (rules_.size() <= id) rules_.push_back(drop_rule(*settings_, classes_->names()[rules_.size()]));
    if (!version.drops.has_seen(id)) start(version, id);
    version.drops.add(id, turn.hit, turn.time, rules_[id], task.covers(id));
  }
}

void DropTests::fill(Baselines& baselines, const Version& version, const Schema& schema) const {
  if (version.counters->predictions.empty()) return;  // Without decisions there is no recall.
  baselines.drop_tests = version.drops.tests(schema);
  for (auto& test : baselines.drop_tests) {
    if (!test.baseline && !version.drops.has_seen(test.id)) test.baseline = references_->recall(test.id);
  }
}

}  // namespace recalld
