#include "lib/evaluate/drop_monitor.hpp"

namespace recalld {
namespace {

constexpr std::size_t most_drops = 50;
constexpr std::size_t most_stretches = 160;

}  // namespace

DropTest::Rule drop_rule(const ModelSettings& settings, const std::string& class_name) {
  const auto& baselines = settings.recall_baseline;
  auto found = baselines.find(class_name);
  if (found == baselines.end()) found = baselines.find("");
  return {found == baselines.end() ? std::nullopt : Figure{found->second}, settings.recall_tolerance};
}

DropTest& DropMonitor::test(ClassId id) {
  if (id >= tests_.size()) {
    tests_.resize(id + std::size_t{1});
    hit_histories_.write().resize(tests_.size());
  }
  return tests_[id];
}

Figure DropMonitor::baseline(ClassId id, const DropTest::Rule& rule) const {
  return id < tests_.size() ? tests_[id].baseline(rule) : rule.baseline;
}

bool DropMonitor::raised(Task task) const {
  return task.is_binary() ? task.positive < tests_.size() && tests_[task.positive].raised() : raised_ > 0;
}

void DropMonitor::add(ClassId actual, bool hit, Instant time, const DropTest::Rule& rule, bool headline) {
  ++position_;
  DropTest& one = test(actual);
  const bool was_raised = one.raised();
  one.add(hit, time, rule);
  hit_histories_.write()[actual].add(hit);
  if (headline) extend_timeline(hit, time);
  if (one.raised() == was_raised) return;
  if (was_raised) {
    end_drop(actual, time);
    return;
  }
  ++raised_;
  if (drops_.size() == most_drops) drops_.erase(drops_.begin());
  drops_.push_back({actual, time, no_time, position_, std::nullopt});
}

void DropMonitor::end_drop(ClassId id, Instant time) {
  --raised_;
  for (Drop& drop : drops_) {
    if (drop.id != id || drop.end_position) continue;
    drop.end = time;
    drop.end_position = position_;
  }
}

void DropMonitor::extend_timeline(bool hit, Instant time) {
  if (stretches_.empty() || stretches_.back().positives >= stretch_size_) {
    if (stretches_.size() == most_stretches) {
      for (std::size_t index = 0; index < most_stretches / 2; ++index) {
        Stretch both = stretches_[2 * index];
        both.hits += stretches_[(2 * index) + 1].hits;
        both.positives += stretches_[(2 * index) + 1].positives;
        stretches_[index] = both;
      }
      stretches_.resize(most_stretches / 2);
      stretch_size_ *= 2;
    }
    stretches_.push_back({time, position_});
  }
  stretches_.back().hits += hit ? 1 : 0;
  ++stretches_.back().positives;
}

void DropMonitor::accept(Instant now) {
  for (std::size_t id = 0; id < tests_.size(); ++id) {
    if (tests_[id].raised()) end_drop(static_cast<ClassId>(id), now);
    tests_[id].accept();
  }
}

void DropMonitor::shift(const ClockShift& shift) {
  for (DropTest& one : tests_) one.shift(shift);
  for (Stretch& stretch : stretches_) shift.move(stretch.time);
  for (Drop& drop : drops_) {
    shift.move(drop.start);
    shift.move(drop.end);
  }
}

std::vector<DropTestView> DropMonitor::tests(const Schema& schema) const {
  std::vector<DropTestView> views;
  for (const ClassId id : schema.classes) {
    if (!schema.task.covers(id)) continue;
    views.push_back({id, id < tests_.size() ? tests_[id] : DropTest{},
                     baseline(id, drop_rule(*schema.settings, schema.class_names[id]))});
  }
  return views;
}

void DropMonitor::fill(VersionView& view, const Schema& schema) const {
  std::ranges::copy_if(drops_, std::back_inserter(view.drops),
                       [&](const Drop& drop) { return schema.task.covers(drop.id); });
  view.timeline.reserve(stretches_.size());
  for (const Stretch& stretch : stretches_) {
    const auto positives = static_cast<double>(stretch.positives);
    view.timeline.push_back(
        {stretch.time, stretch.position, {static_cast<double>(stretch.hits), positives, positives}});
  }
  view.hit_histories = hit_histories_.lend();
}

}  // namespace recalld
