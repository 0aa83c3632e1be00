#include "lib/window/recent.hpp"

namespace recalld {

void Recent::link_as_oldest(std::uint32_t number) {
  Slot& slot = slots_[number];
  slot.newer = oldest_;
  slot.older = slots_[oldest_].older;
  slots_[slot.older].newer = number;
  slots_[oldest_].older = number;
  oldest_ = number;
}

Recent::Hint Recent::add(const Example& example) {
  if (slots_.size() < capacity_ && (slots_.empty() || slots_[oldest_].used)) {
    slots_.emplace_back();
    link_as_oldest(static_cast<std::uint32_t>(slots_.size() - 1));
  }
  const std::uint32_t number = oldest_;
  Slot& slot = slots_[number];
  slot.core = static_cast<const ExampleCore&>(example);
  slot.scores.assign(example.scores.begin(), example.scores.end());
  slot.segments.assign(example.segments.begin(), example.segments.end());
  slot.used = true;
  oldest_ = slot.newer;
  return static_cast<Hint>(number % hints);
}

void Recent::remove(const Example& example, std::optional<Hint> hint) {
  for (std::size_t number = hint.value_or(0); number < slots_.size(); number += hint ? hints : 1) {
    Slot& slot = slots_[number];
    if (slot.core.key != example.key || !slot.used || slot.core.value != example.value ||
        slot.core.actual != example.actual || slot.core.predicted != example.predicted) {
      continue;
    }
    slot.used = false;
    if (number == oldest_) return;
    slots_[slot.older].newer = slot.newer;
    slots_[slot.newer].older = slot.older;
    link_as_oldest(static_cast<std::uint32_t>(number));
    return;
  }
}

void Recent::add_newest(std::size_t count, Subject subject, bool scores, Summary& summary) const {
  std::uint32_t number = oldest_;
  for (count = std::min(count, slots_.size()); count > 0; --count) {
    number = slots_[number].older;
    const Slot& slot = slots_[number];
    if (!slot.used) return;
    Example example{slot.core};
    if (scores) example.scores = slot.scores;
    if (!scores) example.measure = Measure::none;
    example.segments = slot.segments;
    summary.add(example, subject);
  }
}

}  // namespace recalld
