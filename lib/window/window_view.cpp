#include "lib/window/window_view.hpp"

namespace recalld {
namespace {

/// A merged window is read once, so it can afford more bins than those that are kept.
constexpr std::size_t reading_detail = 4;

TimelinePoint point_of(Instant time, const Summary& summary, ClassId positive) {
  Confusion::Cell cases;
  Sum hits;
  summary.overall.confusion.for_each([&](Confusion::Place place, const Confusion::Cell& cell) {
    if (place.predicted == no_class || (positive != no_class && place.actual != positive)) return;
    cases += cell;
    if (place.actual == place.predicted) hits += cell.weight;
  });
  return {time, 0, {hits.value(), cases.weight.value(), effective_size(cases)}};
}

}  // namespace

void FrozenSteps::prepare() const {
  std::call_once(prepared_, [this] {
    Summary all;
    for (const auto& [start, packed] : steps_) {
      const Summary step = Summary::unpack(*packed);
      timeline_.push_back(point_of(start, step, positive_));
      all.merge(step, reading_detail);
    }
    merged_ = all.pack(true);
  });
}

Summary FrozenSteps::merged() const {
  prepare();
  return Summary::unpack(merged_);
}

const std::vector<TimelinePoint>& FrozenSteps::timeline() const {
  prepare();
  return timeline_;
}

Summary WindowView::summary(bool scores) const {
  Summary all = frozen ? frozen->merged() : Summary{};
  for (const auto& [start, step] : live) all.merge(*step, scores ? reading_detail : 0);
  if (recent) recent->add_newest(static_cast<std::size_t>(spec.size), subject, scores, all);
  return all;
}

std::vector<TimelinePoint> WindowView::timeline(ClassId positive) const {
  if (spec.kind != WindowSpec::Kind::time) return {};
  std::map<Instant, Share> steps;
  const auto add = [&](const TimelinePoint& point) {
    if (point.recall.whole <= 0 || point.time == no_time) return;
    Share& step = steps[point.time];
    step = {step.part + point.recall.part, step.whole + point.recall.whole, step.size + point.recall.size};
  };
  if (frozen) std::ranges::for_each(frozen->timeline(), add);
  for (const auto& [start, step] : live) add(point_of(start, *step, positive));
  std::vector<TimelinePoint> points;
  points.reserve(steps.size());
  for (const auto& [start, recall] : steps) points.push_back({start, 0, recall});
  return points;
}

}  // namespace recalld
