#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "lib/join/store.hpp"

namespace recalld {

/// One model's records in order of arrival, and the cursors that walk them. Every record but those gone is indexed.
class Ring {
 public:
  enum class Cursor : std::uint8_t { expiry, settle, pass, sweep };

  explicit Ring(Store& store) : store_(&store) {}
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  /// Takes the key, value, weight, segments and scores from `example`. The caller fills in the rest.
  Ref append(const Example& example);
  /// Takes a record out of the index; its place is freed later.
  void remove(Ref ref);

  /// Fills in the value, weight, segments and scores. They last until the ring next changes.
  void read(Ref ref, Example& example) const;
  [[nodiscard]] double label_weight(Ref ref) const;
  void set_label_weight(Ref ref, double weight);

  /// The record that a cursor is at; nothing at the end.
  std::optional<Ref> at(Cursor cursor) {
    Position& position = cursors_[static_cast<std::size_t>(cursor)];
    for (; position.chunk < chunks_.size(); position = {position.chunk + 1, 0}) {
      const Chunk& chunk = *chunks_[position.chunk];
      if (position.offset < chunk.records.size()) return (chunk.number * Chunk::capacity) + position.offset;
      if (position.chunk + 1 == chunks_.size()) break;
    }
    return std::nullopt;
  }
  void step(Cursor cursor) { ++cursors_[static_cast<std::size_t>(cursor)].offset; }
  void rewind(Cursor cursor) { cursors_[static_cast<std::size_t>(cursor)] = {}; }
  /// Starts the index's cache miss for a record some way after this one.
  void prefetch_after(Ref ref) const;

  /// Frees the chunks that the expiry cursor has left.
  void trim();
  /// Calls `visit` for each record in the sweep cursor's chunk, then closes the gaps. False once past the end.
  bool sweep(const std::function<void(Ref)>& visit);

  template <class Visit> void for_each(const Visit& visit) const {
    for (const auto& chunk : chunks_) {
      for (std::uint32_t offset = 0; offset < chunk->records.size(); ++offset) {
        if (chunk->records[offset].kind != Record::Kind::gone) visit((chunk->number * Chunk::capacity) + offset);
      }
    }
  }

  /// With those gone whose places are not yet free.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  template <class Archive> void save(Archive& archive) const {
    archive(cursors_, size_, chunks_.size());
    for (const auto& chunk : chunks_) {
      archive.plain(chunk->records);
      archive.plain(chunk->words);
    }
  }
  template <class Archive> void load(Archive& archive) {
    archive(cursors_);
    if (const std::size_t size = archive.length(); size > 100'000) store_->reserve(size);
    for (std::size_t count = archive.length(); count > 0; --count) {
      auto chunk = std::make_unique<Chunk>();
      archive.plain(chunk->records);
      archive.plain(chunk->words);
      adopt(std::move(chunk));
    }
  }

 private:
  struct Position {
    std::size_t chunk = 0;
    std::uint32_t offset = 0;

    template <class Archive> void serialize(Archive& archive) { archive(chunk, offset); }
  };

  static bool is_full(const Chunk& chunk);
  /// Adds a chunk at the end, and indexes what it holds.
  void adopt(std::unique_ptr<Chunk> chunk);
  /// Counts a chunk's memory in or out.
  void account(const Chunk& chunk, bool in);
  void account(std::size_t records, std::size_t words, bool in);
  void erase_chunk(std::size_t index, Position successor);
  void store_extras(Chunk& chunk, Record& record, const Example& example, double label_weight);
  void close_gaps(std::size_t index);

  Store* store_;
  std::deque<std::unique_ptr<Chunk>> chunks_;
  std::array<Position, 4> cursors_{};
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
  mutable std::array<SegmentId, 2 * most_segment_names> segments_{};
};

}  // namespace recalld
