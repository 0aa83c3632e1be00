#include "lib/window/window_view.hpp"

namespace recalld {
namespace {

constexpr Millis steps_per_run = 8;

TimelinePoint point_of(Instant time, const Summary& summary, Task task) {
  return {time, 0, Decisions{summary.overall.confusion}.caught(task)};
}

}  // namespace

FrozenSteps::Pointer FrozenSteps::of(std::span<const Step> steps, Millis step, Task task, const Pointer& earlier) {
  if (steps.empty()) return nullptr;
  if (earlier && earlier->holds(steps, task)) return earlier;
  const auto known = earlier ? std::span{earlier->runs_} : std::span<const Pointer>{};
  std::vector<Pointer> runs;
  for (auto from = steps.begin(); from != steps.end();) {
    const Instant end = floor_to(from->first, steps_per_run * step) + (steps_per_run * step);
    const std::span run{from, std::find_if(from, steps.end(), [end](const Step& one) { return one.first >= end; })};
    const auto same = std::ranges::find_if(known, [&](const Pointer& old) { return old->holds(run, task); });
    runs.push_back(same != known.end() ? *same : std::make_shared<FrozenSteps>(run, task));
    from = run.end();
  }
  return std::make_shared<FrozenSteps>(steps, task, std::move(runs));
}

void FrozenSteps::prepare() const {
  std::call_once(prepared_, [this] {
    for (const Pointer& run : runs_) std::ranges::copy(run->timeline(), std::back_inserter(timeline_));
    if (runs_.size() == 1) {
      merged_ = runs_.front()->merged_;
      return;
    }
    Summary all;
    for (const Pointer& run : runs_) all.merge(run->merged(), bins::reading);
    for (const auto& [start, packed] : runs_.empty() ? std::span{steps_} : std::span<const Step>{}) {
      const Summary step = Summary::unpack(*packed);
      timeline_.push_back(point_of(start, step, task_));
      all.merge(step, bins::reading);
    }
    merged_ = steps_.size() == 1 ? steps_.front().second : std::make_shared<std::string>(all.pack(bins::usual));
  });
}

Summary FrozenSteps::merged() const {
  prepare();
  return Summary::unpack(*merged_);
}

const std::vector<TimelinePoint>& FrozenSteps::timeline() const {
  prepare();
  return timeline_;
}

Summary WindowView::summary(bool scores) const {
  Summary all = frozen ? frozen->merged() : Summary{};
  for (const auto& [start, step] : live) all.merge(*step, scores ? bins::reading : bins::no_scores);
  if (recent) recent->add_newest(static_cast<std::size_t>(spec.size), subject, scores, all);
  return all;
}

std::vector<TimelinePoint> WindowView::timeline(Task task) const {
  if (spec.kind != WindowSpec::Kind::time) return {};
  std::map<Instant, Share> steps;
  const auto add = [&](const TimelinePoint& point) {
    if (point.recall.whole <= 0 || point.time == no_time) return;
    Share& step = steps[point.time];
    step = {step.part + point.recall.part, step.whole + point.recall.whole, step.size + point.recall.size};
  };
  if (frozen) std::ranges::for_each(frozen->timeline(), add);
  for (const auto& [start, step] : live) add(point_of(start, *step, task));
  std::vector<TimelinePoint> points;
  points.reserve(steps.size());
  for (const auto& [start, recall] : steps) points.push_back({start, 0, recall});
  return points;
}

}  // namespace recalld
