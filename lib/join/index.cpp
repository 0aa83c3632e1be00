#include "lib/join/index.hpp"

#include <boost/container/static_vector.hpp>
#include <stdexcept>

namespace recalld {

void Index::enrol(Chunk& chunk, const Ring& owner) {
  if (free_numbers_.empty()) {
    if (homes_.size() > ~Ref{0} / Chunk::capacity)
      throw std::length_error("the join cannot hold over four billion events");
    free_numbers_.push_back(static_cast<std::uint32_t>(homes_.size()));
    homes_.emplace_back();
    records_.emplace_back();
  }
  chunk.number = free_numbers_.back();
  free_numbers_.pop_back();
  homes_[chunk.number] = {&chunk, &owner};
  refresh(chunk);
}

void Index::release(const Chunk& chunk) { free_numbers_.push_back(chunk.number); }

void Index::prefetch_records(std::span<const std::uint64_t> keys, const std::function<void()>& meanwhile) const {
  boost::container::static_vector<Ref, most_prefetched> found;
  for (const std::uint64_t key : keys) {
    probe(key, [&](const Bucket& bucket, std::size_t slot) {
      if (found.size() < found.capacity()) found.push_back(bucket.refs[slot]);
      return false;
    });
  }
  for (const Ref ref : found) {
    prefetch_line(&record(ref));
    prefetch_line(reinterpret_cast<const char*>(&record(ref) + 1) - 1);
  }
  meanwhile();
  for (const Ref ref : found) {
    if (!record(ref).has_extras) continue;
    const Extras extras = record(ref).extras;
    prefetch_line(&chunk(ref).words[extras.offset]);
    prefetch_line(&chunk(ref).words[extras.offset + extras.words() - 1]);
  }
}

void Index::Shard::place(std::uint64_t key, Ref ref) {
  for (std::size_t at = home(key);; at = next(at)) {
    Bucket& bucket = buckets[at];
    if (const unsigned free = bucket.match(0); free != 0) {
      const auto slot = static_cast<std::size_t>(std::countr_zero(free));
      bucket.tags[slot] = tag_of(key);
      bucket.refs[slot] = ref;
      return;
    }
    ++bucket.overflow;
  }
}

void Index::resize(Shard& shard, std::size_t records) {
  const auto count = static_cast<std::size_t>(static_cast<double>(records) / growth_.fullest) + 1;
  const Buckets old = std::exchange(shard.buckets, Buckets(count));
  boost::container::static_vector<Ref, most_prefetched + slots> refs;
  for (const Bucket& bucket : old) {
    for (unsigned used = ~bucket.match(0) & 0xFFFU; used != 0; used &= used - 1)
      refs.push_back(bucket.refs[static_cast<std::size_t>(std::countr_zero(used))]);
    if (refs.size() < most_prefetched && &bucket != &old.back()) continue;
    for (const Ref ref : refs) prefetch_line(&record(ref));
    for (const Ref ref : refs) shard.place(record(ref).key, ref);
    refs.clear();
  }
}

void Index::reserve(std::size_t records) {
  for (Shard& shard : shards_) resize(shard, shard.size + (records * 11 / 10 / shards_.size()));
}

void Index::insert(std::uint64_t key, Ref ref) {
  Shard& shard = shards_[shard_number(key)];
  const auto size = static_cast<double>(shard.size + 1);
  if (size > growth_.fullest * static_cast<double>(shard.buckets.size())) [[unlikely]] {
    // Small shards grow fast, each by its own factor, so that later they do not all fill at once.
    resize(shard,
           static_cast<std::size_t>(
               size * (size < 1024 ? 2 + (static_cast<double>(shard_number(key)) / shard_count) : growth_.factor)));
  }
  shard.place(key, ref);
  ++shard.size;
}

std::pair<std::size_t, std::size_t> Index::locate(std::uint64_t key, Ref ref) const {
  std::pair<std::size_t, std::size_t> place;
  probe(key, [&](const Bucket& bucket, std::size_t slot) {
    place = {static_cast<std::size_t>(&bucket - shard_of(key).buckets.data()), slot};
    return bucket.refs[slot] == ref;
  });
  return place;
}

void Index::erase(std::uint64_t key, Ref ref) {
  Shard& shard = shards_[shard_number(key)];
  const auto [bucket, slot] = locate(key, ref);
  shard.buckets[bucket].tags[slot] = 0;
  for (std::size_t at = shard.home(key); at != bucket; at = shard.next(at)) --shard.buckets[at].overflow;
  --shard.size;
  if (shard.buckets.size() > 64 && shard.size < shard.buckets.size()) resize(shard, shard.size * 3 / 2);
}

void Index::move(std::uint64_t key, Ref from, Ref to) {
  const auto [bucket, slot] = locate(key, from);
  shards_[shard_number(key)].buckets[bucket].refs[slot] = to;
}

}  // namespace recalld
