#include "daemon/kafka/summaries.hpp"

#include <cstring>
#include <set>

#include "daemon/system/log.hpp"
#include "daemon/system/process.hpp"
#include "lib/fleet/shard_summary.hpp"

namespace recalld::kafka {
namespace {

/// Shards publish on multiples of this, and the merger merges halfway between, so each round has them all.
constexpr Millis round_length = 5 * second;
/// Half of what brokers take by default.
constexpr std::size_t piece_size = 500'000;
constexpr const char* note_name = "fleet";

struct PieceHeader {
  std::array<char, 4> mark{'r', 'c', 'l', 'd'};
  std::uint32_t shard = 0;
  std::uint32_t index = 0;
  std::uint32_t count = 0;
  /// Tells one summary's pieces from another's. It says nothing of their order, since a clock can be set back.
  Instant serial = 0;
};

PieceHeader header_of(std::string_view piece) {
  PieceHeader header{.mark = {}};
  if (piece.size() >= sizeof header) std::memcpy(&header, piece.data(), sizeof header);
  return header;
}

Millis until_next_round(Millis offset) { return round_length - ((wall_time() + round_length - offset) % round_length); }

Properties reader_properties(const InputConfig& config) {
  Properties properties = properties_of(config);
  // Older summaries are replaced by newer ones, so none is missed.
  properties.try_emplace("auto.offset.reset", "earliest");
  return properties;
}

}  // namespace

ProcessSample up_sample(bool up, const std::string& brokers) {
  return {
      "recalld_kafka_input_up",
      "1 while the brokers that it reads from answer.",
      up ? 1.0 : 0.0,
      {{"brokers", brokers}},
      up ? "" : "Kafka at " + brokers + " does not answer for every partition, so these figures may be out of date."};
}

SummaryPublisher::SummaryPublisher(const InputConfig& config, int shard, Pipeline& pipeline)
    : client_(RD_KAFKA_PRODUCER, properties_of(config)),
      topic_(config.summary_topic),
      shard_(shard),
      shards_(config.shards),
      pipeline_(&pipeline),
      thread_([this](const std::stop_token& stop) {
        // Once more at the stop.
        for (bool going_on = true; going_on; publish()) going_on = sleep_for(until_next_round(0), stop);
      }) {}

SummaryPublisher::~SummaryPublisher() = default;

void SummaryPublisher::publish() {
  const View view = pipeline_->view();
  const std::string summary = summarize_shard(view, shard_, shards_);
  PieceHeader header{.shard = static_cast<std::uint32_t>(shard_),
                     .count = static_cast<std::uint32_t>(((summary.size() - 1) / piece_size) + 1),
                     .serial = view.now};
  for (; header.index < header.count; ++header.index) {
    std::string piece(reinterpret_cast<const char*>(&header), sizeof header);
    client_.produce(topic_, std::to_string(shard_) + "/" + std::to_string(header.index),
                    piece.append(summary, header.index * piece_size, piece_size));
  }
  if (const std::string problem = client_.flush(3000); !problem.empty())
    log::warning("a summary has not reached " + topic_ + ": " + problem);
}

SummaryInput::SummaryInput(const InputConfig& config, const std::shared_ptr<const Settings>& settings,
                           Pipeline& pipeline)
    : Input(config, settings, pipeline), client_(RD_KAFKA_CONSUMER, reader_properties(config)) {
  if (const Notes notes = pipeline.notes(); notes.contains(note_name)) fleet_.load(notes.at(note_name));
}

void SummaryInput::add_samples(std::vector<ProcessSample>& samples) const {
  samples.push_back(up_sample(client_.up(), address()));
}

View SummaryInput::view(const std::optional<std::string>& model) const {
  const std::lock_guard lock{mutex_};
  return fleet_.view(wall_time(), model);
}

bool SummaryInput::accept(const std::string& model, const std::optional<std::string>& version) {
  const std::lock_guard lock{mutex_};
  const bool found = fleet_.accept(model, version, wall_time());
  if (found) save();
  return found;
}

void SummaryInput::save() {
  Batch batch;
  batch.notes[note_name] = fleet_.save();
  // As a request, so that it is logged before any scrape that shows it.
  pipeline().request({Command::Kind::events, {}, std::move(batch)}, [](Pipeline::Fate, const Receipt&) {});
}

void SummaryInput::collect(const rd_kafka_message_t& message) {
  const std::string_view payload = payload_of(message);
  const PieceHeader header = header_of(payload);
  if (header.mark != PieceHeader{}.mark || header.index >= header.count || header.shard >= most_shards) return;
  auto& pieces = pieces_[header.shard];
  pieces[header.index] = payload;
  const auto is_its = [&](const auto& piece) { return header_of(piece.second).serial == header.serial; };
  if (std::ranges::count_if(pieces, is_its) != header.count) return;
  std::string& whole = summaries_[header.shard] = "";
  for (const auto& piece : pieces) {
    if (is_its(piece)) whole.append(piece.second, sizeof header);
  }
  pieces.clear();
}

void SummaryInput::merge() {
  const std::lock_guard lock{mutex_};
  for (const auto& [shard, summary] : std::exchange(summaries_, {})) {
    try {
      fleet_.receive(summary);
    } catch (const FormatError& error) {
      log::error("the summary of shard " + std::to_string(shard) + " cannot be merged: " + error.what());
    }
  }
  if (fleet_.test(wall_time())) save();
}

void SummaryInput::run() {
  std::set<std::pair<const rd_kafka_topic_t*, int>> read_to_end;
  std::size_t partition_count = 0;
  bool assigned = false;
  Millis merge_at = end_of_time;
  while (!stopping()) {
    if (const auto counts = client_.up() && assigned ? std::nullopt : client_.partition_counts(config().topics);
        counts && !assigned) {
      const Partitions partitions = make_partitions();
      for (const auto& [topic, count] : *counts) {
        for (int number = 0; number < count; ++number)
          rd_kafka_topic_partition_list_add(partitions.get(), topic.c_str(), number)->offset =
              RD_KAFKA_OFFSET_BEGINNING;
      }
      client_.assign(partitions);
      partition_count = static_cast<std::size_t>(partitions->cnt);
      assigned = true;
    }
    if (const Message message = client_.poll(100)) {
      if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) collect(*message);
      if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) read_to_end.emplace(message->rkt, message->partition);
      if (assigned && !ready_ && read_to_end.size() == partition_count) merge_at = 0;
    }
    if (steady_time() < merge_at) continue;
    merge();
    merge_at = steady_time() + until_next_round(round_length / 2);
    ready_ = true;
  }
}

}  // namespace recalld::kafka
