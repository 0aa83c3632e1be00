#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "lib/base/page_allocator.hpp"
#include "lib/base/prefetch.hpp"
#include "lib/join/record.hpp"

namespace recalld {

class Ring;

/// Records that arrived one after another, all of one model.
struct Chunk {
  static constexpr std::uint32_t capacity = 1024;

  std::vector<Record> records;
  std::vector<double> words;
  /// Its place in the index, which another chunk may have had.
  std::uint32_t number = 0;
  /// Rises along its ring.
  std::uint64_t serial = 0;
  /// The records that are not gone.
  std::uint32_t live = 0;
};

/// A record's chunk number and place in it.
using Ref = std::uint32_t;

/// Finds the records of all models by key.
///
/// A bucket is a cache line of twelve one-byte tags and references; keys stay in the records. The table is cut in
/// shards that grow one at a time, so that growing is never a long pause.
class Index {
 public:
  /// What the index takes per record, at its mean load.
  static constexpr std::size_t record_cost = sizeof(Record) + 8;
  static constexpr std::size_t most_prefetched = 64;

  /// Growing in small steps keeps to `record_cost`, and takes several times the work.
  void set_thrifty(bool thrifty) { growth_ = thrifty ? small_steps : large_steps; }

  void enrol(Chunk& chunk, const Ring& owner);
  void release(const Chunk& chunk);
  /// To be called when a chunk's records may have moved.
  void refresh(Chunk& chunk) { records_[chunk.number] = chunk.records.data(); }

  [[nodiscard]] Record& record(Ref ref) const { return records_[ref / Chunk::capacity][ref % Chunk::capacity]; }
  [[nodiscard]] Chunk& chunk(Ref ref) const { return *homes_[ref / Chunk::capacity].chunk; }
  [[nodiscard]] const Ring* owner(Ref ref) const { return homes_[ref / Chunk::capacity].owner; }

  void insert(std::uint64_t key, Ref ref);
  void erase(std::uint64_t key, Ref ref);
  void move(std::uint64_t key, Ref from, Ref to);
  /// Makes room at once for that many more records.
  void reserve(std::size_t records);

  template <class Visit> void for_each(std::uint64_t key, const Visit& visit) const {
    probe(key, [&](const Bucket& bucket, std::size_t slot) {
      if (record(bucket.refs[slot]).key == key) visit(bucket.refs[slot]);
      return false;
    });
  }

  /// Starts the cache misses of looking up many keys, whose buckets have been prefetched. Each also misses the TLB,
  /// which holds up all that follows except other misses, so it takes the records in a row, then their extras. In
  /// between it calls `meanwhile`, which must not change the index.
  void prefetch_records(std::span<const std::uint64_t> keys, const std::function<void()>& meanwhile) const;
  void prefetch_bucket(std::uint64_t key) const {
    const Shard& shard = shard_of(key);
    prefetch_line(shard.buckets.data() + shard.home(key));
    if (shard.size > 8 * shard.buckets.size()) prefetch_line(shard.buckets.data() + shard.home(key) + 1);
  }

  /// The memory that all rings answer for.
  std::size_t bytes = 0;

 private:
  struct Growth {
    /// Records per bucket at which a shard grows.
    double fullest;
    double factor;
  };
  static constexpr Growth small_steps{10.6, 1.27};
  static constexpr Growth large_steps{9.5, 4};
  static constexpr std::size_t slots = 12;
  static constexpr std::size_t shard_count = 64;

  struct alignas(64) Bucket {
    /// 0 marks a free slot.
    std::array<std::uint8_t, slots> tags{};
    /// How many keys went on to the next bucket because this one was full.
    std::uint32_t overflow = 0;
    std::array<Ref, slots> refs{};

    /// A bit for each slot with that tag.
    [[nodiscard]] unsigned match(std::uint8_t tag) const {
#ifdef __SSE2__
      const __m128i all = _mm_load_si128(reinterpret_cast<const __m128i*>(this));
      return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(all, _mm_set1_epi8(static_cast<char>(tag))))) &
             0xFFFU;
#else
      constexpr std::uint64_t low_bits = 0x7F7F7F7F7F7F7F7F;
      std::array<std::uint64_t, 2> words{};
      std::memcpy(words.data(), this, sizeof words);
      const auto zero_bytes = [tag](std::uint64_t word) {
        word ^= 0x0101010101010101U * tag;
        return static_cast<unsigned>((~(((word & low_bits) + low_bits) | word | low_bits) * 0x0002040810204081U) >> 56);
      };
      return zero_bytes(words[0]) | ((zero_bytes(words[1]) & 0xFU) << 8);
#endif
    }
  };

  using Buckets = std::vector<Bucket, PageAllocator<Bucket>>;

  struct Shard {
    Buckets buckets = Buckets(1);
    std::size_t size = 0;

    [[nodiscard]] std::size_t home(std::uint64_t key) const { return ((key & 0xFFFFFFFF) * buckets.size()) >> 32; }
    [[nodiscard]] std::size_t next(std::size_t at) const { return at + 1 == buckets.size() ? 0 : at + 1; }
    void place(std::uint64_t key, Ref ref);
  };

  struct Home {
    Chunk* chunk = nullptr;
    const Ring* owner = nullptr;
  };

  static std::size_t shard_number(std::uint64_t key) { return key >> 58; }
  static std::uint8_t tag_of(std::uint64_t key) {
    return std::max<std::uint8_t>(static_cast<std::uint8_t>(key >> 40), 1);
  }
  [[nodiscard]] const Shard& shard_of(std::uint64_t key) const { return shards_[shard_number(key)]; }

  /// Calls `visit(bucket, slot)` for each slot that may hold the key, until it returns true.
  template <class Visit> void probe(std::uint64_t key, const Visit& visit) const {
    const Shard& shard = shard_of(key);
    std::size_t at = shard.home(key);
    for (std::size_t left = shard.buckets.size(); left > 0; --left, at = shard.next(at)) {
      const Bucket& bucket = shard.buckets[at];
      for (unsigned found = bucket.match(tag_of(key)); found != 0; found &= found - 1) {
        if (visit(bucket, static_cast<std::size_t>(std::countr_zero(found)))) return;
      }
      if (bucket.overflow == 0) return;
    }
  }

  /// The bucket and slot that hold a reference.
  std::pair<std::size_t, std::size_t> locate(std::uint64_t key, Ref ref) const;
  [[gnu::noinline]] void resize(Shard& shard, std::size_t records);

  Growth growth_ = small_steps;
  std::array<Shard, shard_count> shards_;
  std::vector<Record*> records_;
  std::vector<Home> homes_;
  std::vector<std::uint32_t> free_numbers_;
};

}  // namespace recalld
