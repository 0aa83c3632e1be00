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
  for (const auto& chunk : chunks_) store_->release(*chunk);
  store_->bytes -= bytes_;
}

bool Ring::is_full(const Chunk& chunk) {
  return chunk.records.size() == Chunk::capacity || chunk.words.size() >= most_words;
}

void Ring::account(std::size_t records, std::size_t words, bool in) {
  const std::size_t bytes = (records * Store::record_cost) + (words * sizeof(double));
  size_ += in ? records : 0 - records;
  bytes_ += in ? bytes : 0 - bytes;
  store_->bytes += in ? bytes : 0 - bytes;
}

void Ring::account(const Chunk& chunk, bool in) { account(chunk.records.size(), chunk.words.size(), in); }

void Ring::adopt(std::unique_ptr<Chunk> chunk) {
  if (chunk->records.size() > Chunk::capacity) throw FormatError("a chunk of the join is too long");
  for (const Record& record : chunk->records) {
    if (!record.has_extras) continue;
    const Extras extras = record.extras;
    require(extras.offset + extras.words() <= chunk->words.size() && extras.segments <= segments_.size() &&
                (extras.weights == 0 || extras.weights == 2),
            "a record of the join leads outside its chunk");
  }
  store_->enrol(*chunk, *this);
  account(*chunk, true);
  for (std::size_t offset = 0; offset < chunk->records.size(); ++offset) {
    prefetch_after(ref_of(*chunk, offset));
    if (!is_gone(chunk->records[offset])) store_->insert(chunk->records[offset].key, ref_of(*chunk, offset));
  }
  chunks_.push_back(std::move(chunk));
}

void Ring::store_extras(Chunk& chunk, Record& record, const Example& example, double label_weight) {
  const Extras extras{static_cast<std::uint32_t>(chunk.words.size()), static_cast<std::uint16_t>(example.scores.size()),
                      static_cast<std::uint8_t>(example.segments.size()),
                      static_cast<std::uint8_t>(example.weight != 1 || label_weight != 1 ? 2 : 0)};
  chunk.words.resize(extras.offset + extras.words());
  account(0, extras.words(), true);
  double* words = &chunk.words[extras.offset];
  words[0] = example.value;
  if (extras.weights > 0) {
    words[1] = example.weight;
    words[2] = label_weight;
  }
  if (extras.segments > 0)
    std::memcpy(words + extras.segments_at(), example.segments.data(), example.segments.size_bytes());
  std::ranges::copy(example.scores, words + extras.scores_at());
  record.extras = extras;
  record.has_extras = true;
}

Ref Ring::append(const Example& example) {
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
  const Ref ref = ref_of(chunk, chunk.records.size());
  Record& record = chunk.records.emplace_back();
  record.key = example.key;
  record.value = example.value;
  if (example.weight != 1 || !example.scores.empty() || !example.segments.empty())
    store_extras(chunk, record, example, 1);
  store_->refresh(chunk);
  account(1, 0, true);
  store_->insert(record.key, ref);
  return ref;
}

void Ring::remove(Ref ref) {
  Record& record = store_->record(ref);
  store_->erase(record.key, ref);
  record.kind = Record::Kind::gone;
}

void Ring::read(Ref ref, Example& example) const {
  const Record& record = store_->record(ref);
  if (!record.has_extras) [[likely]] {
    example.value = record.value;
    return;
  }
  const Extras extras = record.extras;
  const double* words = &store_->chunk(ref).words[extras.offset];
  example.value = words[0];
  example.weight = extras.weights > 0 ? words[1] : 1;
  std::memcpy(segments_.data(), words + extras.segments_at(), extras.segments * sizeof(SegmentId));
  example.segments = {segments_.data(), extras.segments};
  example.scores = {words + extras.scores_at(), extras.scores};
}

double Ring::label_weight(Ref ref) const {
  const Record& record = store_->record(ref);
  return record.has_extras && record.extras.weights > 0 ? store_->chunk(ref).words[record.extras.offset + 2] : 1;
}

void Ring::set_label_weight(Ref ref, double weight) {
  Record& record = store_->record(ref);
  if (record.has_extras && record.extras.weights > 0) {
    store_->chunk(ref).words[record.extras.offset + 2] = weight;
  } else if (weight != 1) {
    Example example;
    read(ref, example);
    const std::vector<double> scores{example.scores.begin(), example.scores.end()};
    example.scores = scores;
    store_extras(store_->chunk(ref), record, example, weight);
  }
}

void Ring::prefetch_after(Ref ref) const {
  const auto& records = store_->chunk(ref).records;
  const std::size_t ahead = (ref % Chunk::capacity) + lookahead;
  if (ahead < records.size()) store_->prefetch_bucket(records[ahead].key);
}

void Ring::erase_chunk(std::size_t index, Position successor) {
  account(*chunks_[index], false);
  store_->release(*chunks_[index]);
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
  const bool all_gone = !at(Cursor::expiry);
  while (!chunks_.empty() && (all_gone || cursors_[0].chunk > 0)) erase_chunk(0, {});
}

void Ring::close_gaps(std::size_t index) {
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
    store_->move(record.key, ref_of(chunk, offset), ref_of(home, earlier ? home.records.size() : kept));
    if (earlier) {
      home.records.push_back(record);
      store_->refresh(home);
    } else {
      chunk.records[kept++] = record;
    }
  }
  chunk.records.resize(kept);
  if (before != nullptr && is_full(*before)) before->words.shrink_to_fit();

  for (Position& position : cursors_) {
    if (position.chunk == index) position = start;
  }
  if (kept == 0) erase_chunk(index, start);
}

bool Ring::sweep(const std::function<void(Ref)>& visit) {
  Position& cursor = cursors_[static_cast<std::size_t>(Cursor::sweep)];
  const std::size_t index = cursor.chunk;
  if (index >= chunks_.size()) return false;
  const Chunk& chunk = *chunks_[index];
  for (std::size_t offset = 0; offset < chunk.records.size(); ++offset) {
    prefetch_after(ref_of(chunk, offset));
    if (!is_gone(chunk.records[offset])) visit(ref_of(chunk, offset));
  }
  const std::size_t chunks = chunks_.size();
  if (std::ranges::any_of(chunk.records, is_gone)) {
    close_gaps(index);
  } else if (index > 0) {
    // The chunk before will get no more survivors.
    chunks_[index - 1]->records.shrink_to_fit();
    chunks_[index - 1]->words.shrink_to_fit();
    store_->refresh(*chunks_[index - 1]);
  }
  cursor = {chunks_.size() == chunks ? index + 1 : index, 0};
  return cursor.chunk < chunks_.size();
}

}  // namespace recalld
