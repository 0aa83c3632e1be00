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

const Recent::Lists& Recent::lists_of(std::size_t number) const {
  static const Lists none;
  return number < lists_.size() ? lists_[number] : none;
}

void Recent::set_lists(std::size_t number, std::span<const double> scores, std::span<const SegmentId> segments) {
  if (number >= lists_.size()) {
    if (scores.empty() && segments.empty()) return;
    lists_.resize(number + 1);
  }
  lists_[number].scores.assign(scores.begin(), scores.end());
  lists_[number].segments.assign(segments.begin(), segments.end());
}

Recent::Hint Recent::add(const Example& example) {
  if (slots_.size() < capacity_ && (slots_.empty() || slots_[oldest_].used)) {
    slots_.emplace_back();
    link_as_oldest(static_cast<std::uint32_t>(slots_.size() - 1));
  }
  const std::uint32_t number = oldest_;
  Slot& slot = slots_[number];
  slot.core = static_cast<const ExampleCore&>(example);
  set_lists(number, example.scores, example.segments);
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

void Recent::check() const {
  const auto is_linked = [this](const Slot& slot) { return std::max(slot.older, slot.newer) < slots_.size(); };
  require(oldest_ < std::max<std::size_t>(slots_.size(), 1) && std::ranges::all_of(slots_, is_linked),
          "a count window's links lead outside it");
}

void Recent::add_newest(std::size_t count, Subject subject, bool scores, Summary& summary) const {
  std::uint32_t number = oldest_;
  for (count = std::min(count, slots_.size()); count > 0; --count) {
    number = slots_[number].older;
    const Slot& slot = slots_[number];
    if (!slot.used) return;
    Example example{slot.core};
    if (scores) example.scores = lists_of(number).scores;
    if (!scores) example.measure = Measure::none;
    example.segments = lists_of(number).segments;
    summary.add(example, subject);
  }
}

}  // namespace recalld
