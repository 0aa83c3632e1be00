#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "lib/join/index.hpp"

namespace recalld {

/// One model's records in order of arrival, and the cursors that walk them.
class Ring {
 public:
  enum class Cursor : std::uint8_t { expiry, settle, turn, sweep };
  /// Told of each record that changes its place.
  using Moved = std::function<void(std::uint64_t key, Ref from, Ref to)>;

  explicit Ring(Index& index) : index_(&index) {}
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  [[nodiscard]] Record& operator[](Ref ref) const { return index_->record(ref); }
  /// References to records last only until the next call.
  Ref append(const Record& record);
  /// Its place is freed later.
  void remove(Ref ref) {
    (*this)[ref].kind = Record::Kind::gone;
    --index_->chunk(ref).live;
  }
  [[nodiscard]] bool arrived_before(Ref first, Ref second) const {
    return std::pair{index_->chunk(first).serial, first} < std::pair{index_->chunk(second).serial, second};
  }

  /// Gives a record that was just appended the prediction's weight, segments and scores.
  void store(Ref ref, const Example& prediction);
  /// Fills in the value, segments and scores. They last until the next call on the ring.
  void read(Ref ref, Example& example) const;
  [[nodiscard]] double get(Ref ref, Extra extra) const {
    const Record& record = (*this)[ref];
    if (!record.has_extras || !record.extras.has(extra)) return extra_defaults[static_cast<std::size_t>(extra)];
    return index_->chunk(ref).words[record.extras.offset + record.extras.place_of(extra)];
  }
  void set(Ref ref, Extra extra, double value) {
    if ((*this)[ref].has_extras || value != extra_defaults[static_cast<std::size_t>(extra)]) write(ref, extra, value);
  }

  /// Moves a cursor on for as long as `passes(ref)`, which must not append. Returns whether it reached the end.
  template <class Passes> bool walk(Cursor cursor, const Passes& passes) {
    Position& position = cursors_[static_cast<std::size_t>(cursor)];
    for (; position.chunk < chunks_.size(); position = {position.chunk + 1, 0}) {
      const Chunk& chunk = *chunks_[position.chunk];
      const Ref first = chunk.number * Chunk::capacity;
      for (const std::size_t size = chunk.records.size(); position.offset < size; ++position.offset) {
        if (!passes(first + position.offset)) return false;
      }
      if (position.chunk + 1 == chunks_.size()) break;
    }
    return true;
  }
  [[nodiscard]] bool is_at_end(Cursor cursor) {
    return walk(cursor, [](Ref) { return false; });
  }
  void rewind(Cursor cursor) { cursors_[static_cast<std::size_t>(cursor)] = {}; }
  /// Starts the index's cache miss for a record some way after this one.
  void prefetch_after(Ref ref) const;

  /// Frees the oldest chunks, as far as they are empty.
  void trim();
  /// Calls `visit` for each record in the sweep cursor's chunk, then closes the gaps. False once past the end.
  bool sweep(const std::function<void(Ref)>& visit, const Moved& moved);

  /// `visit` may append.
  template <class Visit> void for_each(const Visit& visit) const {
    for (std::size_t index = 0; index < chunks_.size(); ++index) {  // NOLINT(modernize-loop-convert)
      const Chunk& chunk = *chunks_[index];
      for (std::uint32_t offset = 0; offset < chunk.records.size(); ++offset) {
        if (chunk.records[offset].kind != Record::Kind::gone) visit((chunk.number * Chunk::capacity) + offset);
      }
    }
  }

  /// With those gone whose places are not yet free.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  template <class Fields> void persist(Fields& fields) {
    fields(1, cursors_);
    fields.objects(2, chunks_.size(), [&](std::size_t index) {
      std::unique_ptr<Chunk> loaded = Fields::loading ? std::make_unique<Chunk>() : nullptr;
      Chunk& chunk = loaded ? *loaded : *chunks_[index];
      fields.rows(1, chunk.records);
      fields.rows(2, chunk.words);
      if (loaded) adopt(std::move(loaded));
    });
  }

 private:
  struct Position {
    std::size_t chunk = 0;
    std::uint32_t offset = 0;

    template <class Fields> void persist(Fields& fields) {
      fields(1, chunk);
      fields(2, offset);
    }
  };

  static bool is_full(const Chunk& chunk);
  /// Adds a chunk at the end. Throws FormatError.
  [[gnu::noinline]] void adopt(std::unique_ptr<Chunk> chunk);
  /// Counts a chunk's memory in or out.
  void account(const Chunk& chunk, bool in);
  void account(std::size_t records, std::size_t words, bool in);
  void erase_chunk(std::size_t index, Position successor);
  /// Gives the record new words at the end of its chunk's, and returns them.
  [[gnu::noinline]] double* allot(Ref ref, Extras extras);
  [[gnu::noinline]] void write(Ref ref, Extra extra, double value);
  void close_gaps(std::size_t index, const Moved& moved);

  Index* index_;
  std::deque<std::unique_ptr<Chunk>> chunks_;
  std::array<Position, 4> cursors_{};
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
  mutable std::array<SegmentId, 2 * most_segment_names> segments_{};
};

}  // namespace recalld
