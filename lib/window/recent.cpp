#include "lib/window/recent.hpp"

#include <bit>
#include <tuple>
#include <utility>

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

void Recent::index(std::uint32_t number) {
  slots_[number].next_in_bucket = std::exchange(bucket_of(slots_[number].core), number);
}

void Recent::unindex(std::uint32_t number) {
  std::uint32_t* link = &bucket_of(slots_[number].core);
  while (*link != number) link = &slots_[*link].next_in_bucket;
  *link = slots_[number].next_in_bucket;
}

std::uint32_t Recent::find(const ExampleCore& example) {
  if (buckets_.size() <= slots_.size()) {
    buckets_.assign(std::bit_ceil(slots_.size() + 1), no_slot);
    // Oldest first, as `add` does, so that the same one of two equal examples is found after a restart.
    std::uint32_t number = oldest_;
    for (std::size_t left = slots_.size(); left > 0; --left, number = slots_[number].newer) {
      if (slots_[number].used) index(number);
    }
  }
  const auto identity = [](const ExampleCore& one) {
    return std::tie(one.key, one.stamp, one.value, one.actual, one.predicted, one.repeat);
  };
  std::uint32_t number = bucket_of(example);
  while (number != no_slot && identity(slots_[number].core) != identity(example))
    number = slots_[number].next_in_bucket;
  return number;
}

void Recent::add(const Example& example) {
  if (slots_.size() < capacity_ && (slots_.empty() || slots_[oldest_].used)) {
    slots_.emplace_back();
    link_as_oldest(static_cast<std::uint32_t>(slots_.size() - 1));
    if (buckets_.size() <= slots_.size()) buckets_.clear();
  }
  const std::uint32_t number = oldest_;
  Slot& slot = slots_[number];
  if (!buckets_.empty() && slot.used) unindex(number);
  slot.core = static_cast<const ExampleCore&>(example);
  set_lists(number, example.scores, example.segments);
  slot.used = true;
  if (!buckets_.empty()) index(number);
  oldest_ = slot.newer;
}

void Recent::remove(const ExampleCore& old) {
  const std::uint32_t number = find(old);
  if (number == no_slot) return;
  unindex(number);
  Slot& slot = slots_[number];
  slot.used = false;
  if (number == oldest_) return;
  slots_[slot.older].newer = slot.newer;
  slots_[slot.newer].older = slot.older;
  link_as_oldest(number);
}

void Recent::replace(const ExampleCore& old, const ExampleCore& example) {
  if (const std::uint32_t number = find(old); number != no_slot) slots_[number].core = example;
}

void Recent::check() const {
  std::uint32_t number = oldest_;
  for (std::size_t left = slots_.size(); left > 0; --left) {
    require(number < slots_.size(), "a count window's links lead outside it");
    const std::uint32_t older = std::exchange(number, slots_[number].newer);
    require(number < slots_.size() && slots_[number].older == older && (number == oldest_) == (left == 1),
            "a count window's links are no circle");
  }
  require(!slots_.empty() || oldest_ == 0, "a count window's links lead outside it");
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
