#include "lib/join/ring.hpp"

#include "lib/base/bytes.hpp"

namespace recalld {
namespace {

/// Keeps a chunk of long score vectors small enough to free promptly.
constexpr std::size_t most_words = 32768;
constexpr std::uint32_t lookahead = 12;

Ref ref_of(const Chunk& chunk, std::size_t offset) {
  return (chunk.number * Chunk::capacity) + static_cast<Ref>(offset);
}

bool is_gone(const Record& record) { return record.kind == Record::Kind::gone; }

}  // namespace

Ring::~Ring() {
  for (const auto& chunk : chunks_) index_->release(*chunk);
  index_->bytes -= bytes_;
}

bool Ring::is_full(const Chunk& chunk) {
  return chunk.records.size() == Chunk::capacity || chunk.words.size() >= most_words;
}

void Ring::account(std::size_t records, std::size_t words, bool in) {
  const std::size_t bytes = (records * Index::record_cost) + (words * sizeof(double));
  size_ += in ? records : 0 - records;
  bytes_ += in ? bytes : 0 - bytes;
  index_->bytes += in ? bytes : 0 - bytes;
}

void Ring::account(const Chunk& chunk, bool in) { account(chunk.records.size(), chunk.words.size(), in); }

void Ring::adopt(std::unique_ptr<Chunk> chunk) {
  require(chunk->records.size() <= Chunk::capacity, "a chunk of the join is too long");
  for (const Record& record : chunk->records) {
    chunk->live += is_gone(record) ? 0 : 1;
    if (!record.has_extras) continue;
    const Extras extras = record.extras;
    require(extras.offset + extras.words() <= chunk->words.size() && extras.segments <= segments_.size(),
            "a record of the join leads outside its chunk");
  }
  chunk->serial = chunks_.empty() ? 0 : chunks_.back()->serial + 1;
  index_->enrol(*chunk, *this);
  account(*chunk, true);
  chunks_.push_back(std::move(chunk));
}

Ref Ring::append(const Record& record) {
  if (chunks_.empty() || is_full(*chunks_.back())) [[unlikely]] {
    auto fresh = std::make_unique<Chunk>();
    if (!chunks_.empty()) {
      Chunk& last = *chunks_.back();
      last.words.shrink_to_fit();
      fresh->records.reserve(last.records.size());
      fresh->words.reserve(last.words.size());
    }
    adopt(std::move(fresh));
  }
  Chunk& chunk = *chunks_.back();
  chunk.records.push_back(record);
  ++chunk.live;
  index_->refresh(chunk);
  account(1, 0, true);
  return ref_of(chunk, chunk.records.size() - 1);
}

double* Ring::allot(Ref ref, Extras extras) {
  std::vector<double>& words = index_->chunk(ref).words;
  extras.offset = static_cast<std::uint32_t>(words.size());
  words.resize(words.size() + extras.words());
  account(0, extras.words(), true);
  Record& record = (*this)[ref];
  record.extras = extras;
  record.has_extras = true;
  return &words[extras.offset];
}

void Ring::store(Ref ref, const Example& prediction) {
  if (prediction.weight == 1 && prediction.scores.empty() && prediction.segments.empty()) return;
  const Extras extras{0, static_cast<std::uint16_t>(prediction.scores.size()),
                      static_cast<std::uint8_t>(prediction.segments.size()),
                      static_cast<std::uint8_t>(prediction.weight != 1 ? Extras::bit(Extra::weight) : 0)};
  double* words = allot(ref, extras);
  words[0] = prediction.value;
  if (extras.present != 0) words[1] = prediction.weight;
  if (extras.segments > 0)
    std::memcpy(words + extras.segments_at(), prediction.segments.data(), prediction.segments.size_bytes());
  std::ranges::copy(prediction.scores, words + extras.scores_at());
}

void Ring::read(Ref ref, Example& example) const {
  const Record& record = (*this)[ref];
  if (!record.has_extras) [[likely]] {
    example.value = record.value;
    return;
  }
  const Extras extras = record.extras;
  const double* words = &index_->chunk(ref).words[extras.offset];
  example.value = words[0];
  std::memcpy(segments_.data(), words + extras.segments_at(), extras.segments * sizeof(SegmentId));
  example.segments = {segments_.data(), extras.segments};
  example.scores = {words + extras.scores_at(), extras.scores};
}

void Ring::write(Ref ref, Extra extra, double value) {
  if (get(ref, extra) == value) return;
  const Record old = (*this)[ref];
  std::vector<double>& all = index_->chunk(ref).words;
  Extras extras = old.has_extras ? old.extras : Extras{};
  const std::size_t place = extras.place_of(extra);
  if (extras.has(extra)) {
    all[extras.offset + place] = value;
    return;
  }
  // The old words stay unused until the chunk is swept.
  const std::size_t count = extras.words();
  extras.present |= Extras::bit(extra);
  double* words = allot(ref, extras);
  const double plain = old.value;
  const double* from = old.has_extras ? &all[extras.offset] : &plain;
  std::memcpy(words, from, place * sizeof(double));
  words[place] = value;
  std::memcpy(words + place + 1, from + place, (count - place) * sizeof(double));
}

void Ring::prefetch_after(Ref ref) const {
  const auto& records = index_->chunk(ref).records;
  const std::size_t ahead = (ref % Chunk::capacity) + lookahead;
  if (ahead < records.size()) index_->prefetch_bucket(records[ahead].key);
}

void Ring::erase_chunk(std::size_t index, Position successor) {
  account(*chunks_[index], false);
  index_->release(*chunks_[index]);
  chunks_.erase(chunks_.begin() + static_cast<std::ptrdiff_t>(index));
  for (Position& position : cursors_) {
    if (position.chunk == index) {
      position = successor;
    } else if (position.chunk > index) {
      --position.chunk;
    }
  }
}

void Ring::trim() {
  while (!chunks_.empty() && chunks_.front()->live == 0) erase_chunk(0, {});
}

void Ring::close_gaps(std::size_t index, const Moved& moved) {
  Chunk& chunk = *chunks_[index];
  Chunk* before = index > 0 ? chunks_[index - 1].get() : nullptr;
  if (before != nullptr && is_full(*before)) before = nullptr;
  // Cursors go back to where the first survivor lands, and skip again what they have dealt with.
  const Position start =
      before != nullptr ? Position{index - 1, static_cast<std::uint32_t>(before->records.size())} : Position{index, 0};

  account(chunk, false);
  const std::vector<double> old_words = std::exchange(chunk.words, {});
  std::size_t kept = 0;
  for (std::size_t offset = 0; offset < chunk.records.size(); ++offset) {
    prefetch_after(ref_of(chunk, offset));
    Record record = chunk.records[offset];
    if (is_gone(record)) continue;
    const bool earlier = before != nullptr && !is_full(*before);
    Chunk& home = earlier ? *before : chunk;
    Extras extras = record.has_extras ? record.extras : Extras{};
    if (record.has_extras) {
      const auto first =
          old_words.begin() + std::exchange(extras.offset, static_cast<std::uint32_t>(home.words.size()));
      home.words.insert(home.words.end(), first, first + static_cast<std::ptrdiff_t>(extras.words()));
      record.extras = extras;
    }
    account(1, record.has_extras ? extras.words() : 0, true);
    moved(record.key, ref_of(chunk, offset), ref_of(home, earlier ? home.records.size() : kept));
    if (earlier) {
      home.records.push_back(record);
      ++home.live;
      index_->refresh(home);
    } else {
      chunk.records[kept++] = record;
    }
  }
  chunk.records.resize(kept);
  chunk.live = static_cast<std::uint32_t>(kept);
  if (before != nullptr && is_full(*before)) before->words.shrink_to_fit();

  for (Position& position : cursors_) {
    if (position.chunk == index) position = start;
  }
  if (kept == 0) erase_chunk(index, start);
}

bool Ring::sweep(const std::function<void(Ref)>& visit, const Moved& moved) {
  Position& cursor = cursors_[static_cast<std::size_t>(Cursor::sweep)];
  const std::size_t index = cursor.chunk;
  if (index >= chunks_.size()) return false;
  const Chunk& chunk = *chunks_[index];
  for (std::size_t offset = 0; offset < chunk.records.size(); ++offset) {
    prefetch_after(ref_of(chunk, offset));
    if (!is_gone(chunk.records[offset])) visit(ref_of(chunk, offset));
  }
  const std::size_t chunks = chunks_.size();
  if (chunk.live < chunk.records.size()) {
    close_gaps(index, moved);
  } else if (index > 0) {
    // The chunk before will get no more survivors.
    chunks_[index - 1]->records.shrink_to_fit();
    chunks_[index - 1]->words.shrink_to_fit();
    index_->refresh(*chunks_[index - 1]);
  }
  cursor = {chunks_.size() == chunks ? index + 1 : index, 0};
  return cursor.chunk < chunks_.size();
}

}  // namespace recalld
