#include "lib/join/table.hpp"

namespace recalld {
namespace {

/// By time, and those with none last. At equal times, predictions go before outcomes if they state their times; other
/// events keep their order of arrival.
std::pair<Instant, int> order_of(const Record& record) {
  const int untimed_rank = record.is_outcome() && record.outcome_first ? 1 : 2;
  const int stated_rank = record.is_outcome() ? 3 : 0;
  return {record.time == no_time ? end_of_time + 1 : record.time, record.stated ? stated_rank : untimed_rank};
}

void count(auto& history, const Record& record, int sign) {
  history.predictions += record.is_outcome() ? 0 : sign;
  history.untimed += record.stated ? 0 : sign;
}

}  // namespace

void Table::sort(std::span<Ref> refs) const {
  std::ranges::sort(refs, [this](Ref first, Ref second) {
    const auto order = order_of(ring_[first]) <=> order_of(ring_[second]);
    return order == 0 ? ring_.arrived_before(first, second) : order < 0;
  });
}

History Table::find(std::uint64_t key) {
  if (const LongHistory* found = long_history(key)) [[unlikely]]
    return {found->refs, found->predictions, found->untimed};
  std::size_t size = 0;
  std::size_t outcomes = 0;
  std::size_t stated = 0;
  index_->for_each(key, [&](Ref ref) {
    if (index_->owner(ref) != &ring_) return;
    outcomes += ring_[ref].is_outcome() ? 1 : 0;
    stated += ring_[ref].stated ? 1 : 0;
    found_[size++] = ref;
  });
  const std::span refs{found_.data(), size};
  if (size > 1) sort(refs);
  return {refs, size - outcomes, size - stated};
}

std::size_t Table::place_of(const Record& record, const History& history) const {
  const auto order = [this](Ref ref) { return order_of(ring_[ref]); };
  if (history.refs.empty() || order(history.refs.back()) <= order_of(record)) return history.refs.size();
  return static_cast<std::size_t>(std::ranges::upper_bound(history.refs, order_of(record), {}, order) -
                                  history.refs.begin());
}

void Table::link_another(Ref ref, std::size_t held) {
  const Record& record = ring_[ref];
  LongHistory* history = long_history(record.key);
  if (history == nullptr && held < most_in_index) {
    index_->insert(record.key, ref);
    return;
  }
  if (history == nullptr) {
    const History few = find(record.key);
    for (const Ref other : few.refs) index_->erase(record.key, other);
    history = &(long_[std::uint64_t{record.key}] = {{few.refs.begin(), few.refs.end()}, few.predictions, few.untimed});
  }
  const auto place = static_cast<std::ptrdiff_t>(place_of(record, {history->refs}));
  history->refs.insert(history->refs.begin() + place, ref);
  count(*history, record, 1);
}

void Table::link_all() {
  if (ring_.size() > 100'000) index_->reserve(ring_.size());
  ring_.for_each([this](Ref ref) {
    ring_.prefetch_after(ref);
    link(ref, find(ring_[ref].key).refs.size());
  });
}

void Table::erase(Ref ref) {
  const Record& record = ring_[ref];
  if (LongHistory* history = long_history(record.key)) {
    history->refs.erase(std::ranges::find(history->refs, ref));
    count(*history, record, -1);
    if (history->refs.empty()) long_.erase(std::uint64_t{record.key});
  } else {
    index_->erase(record.key, ref);
  }
  ring_.remove(ref);
}

void Table::clear() {
  // A load that failed may have left records that are not in the index.
  ring_.for_each([this](Ref ref) {
    const std::uint64_t key = ring_[ref].key;
    if (long_history(key) == nullptr && std::ranges::count(find(key).refs, ref) > 0) index_->erase(key, ref);
  });
}

bool Table::sweep(const std::function<void(Ref)>& visit) {
  return ring_.sweep(visit, [this](std::uint64_t key, Ref from, Ref to) {
    if (LongHistory* history = long_history(key)) {
      *std::ranges::find(history->refs, from) = to;
    } else {
      index_->move(key, from, to);
    }
  });
}

void Table::sort() {
  for (auto& [key, history] : long_) sort(history.refs);
}

}  // namespace recalld
