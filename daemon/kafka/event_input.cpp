#include "daemon/kafka/event_input.hpp"

#include <fmt/core.h>

#include "daemon/kafka/partitioners.hpp"
#include "daemon/kafka/progress.hpp"
#include "daemon/kafka/sharding.hpp"
#include "daemon/kafka/summaries.hpp"
#include "daemon/system/process.hpp"
#include "lib/base/text.hpp"
#include "lib/event/decoder.hpp"

namespace recalld::kafka {
namespace {

constexpr Millis metadata_interval = 30 * second;
constexpr const char* reset_property = "auto.offset.reset";

/// There may be a backlog, so this comes before the first question to the engine, which lets time pass.
bool hold_waits(Pipeline& pipeline) {
  pipeline.count_behind(1);
  return true;
}

/// librdkafka would apply the user's rule without a word, so it is told to report, and the rule is applied here.
Properties reader_properties(const InputConfig& config) {
  Properties properties = properties_of(config);
  check(properties);
  properties[reset_property] = "error";
  return properties;
}

/// Where to go on when a saved offset cannot be used; nothing to stop.
std::optional<std::int64_t> reset_offset(const InputConfig& config) {
  const std::string rule = lowercase(properties_of(config)[reset_property]);
  if (rule.empty() || rule == "error") return std::nullopt;
  return rule == "latest" || rule == "largest" || rule == "end" ? RD_KAFKA_OFFSET_END : RD_KAFKA_OFFSET_BEGINNING;
}

/// Schema Registry's serializers put a zero byte and a schema's id before the value.
void read_value(std::string_view value, Decoder& reader) {
  constexpr std::size_t framing = 5;
  if (value.size() < framing || value.front() != '\0') {
    reader.read(value);
  } else if (const auto rest = trim(value.substr(framing)); rest.starts_with('{') || rest.starts_with('[')) {
    reader.read(rest);
  } else {
    reader.builder.reject(Reason::malformed, 1,
                          "the record has Schema Registry's framing and no JSON; Avro and Protobuf are not read",
                          value);
  }
}

/// Offsets travel in the batches, so they are saved with the events or not at all.
class EventInput final : public Input {
 public:
  EventInput(const InputConfig& config, const std::shared_ptr<const Settings>& settings, Pipeline& pipeline)
      : Input(config, settings, pipeline),
        client_(RD_KAFKA_CONSUMER, reader_properties(config)),
        reset_offset_(reset_offset(config)),
        behind_(hold_waits(pipeline)),
        saved_(pipeline.notes()),
        shard_(shard_of(config, saved_)) {}

  [[nodiscard]] bool ready() const override { return ready_; }

  void add_samples(std::vector<ProcessSample>& samples) const override {
    samples.push_back(up_sample(up_, address()));
    samples.push_back({"recalld_kafka_offset_resets_total",
                       "Saved offsets that could not be used, and were given up under auto.offset.reset.",
                       static_cast<double>(resets_),
                       {{"brokers", address()}}});
    progress_.add_lags(samples);
  }

 private:
  using Partition = Assignment::Partition;

  [[nodiscard]] std::string resets_note() const { return note_prefix(config(), config().topics.front()) + "resets"; }

  void set_behind(bool behind) {
    if (std::exchange(behind_, behind) != behind) pipeline().count_behind(behind ? 1 : -1);
  }

  std::optional<std::map<std::string, int>> partition_counts() {
    std::vector<std::string> topics = config().topics;
    if (!config().summary_topic.empty()) topics.push_back(config().summary_topic);
    try {
      auto counts = client_.partition_counts(topics);
      if (counts) counts->erase(config().summary_topic);
      return counts;
    } catch (const MissingTopic& error) {
      // At the start it is a mistake in the config. Later, the topic may be about to be made again.
      if (!ready_) throw;
      if (warnings_.allows()) log::warning(std::string{"Kafka: "} + error.what());
      return std::nullopt;
    }
  }

  void follow_metadata() {
    metadata_at_ = steady_time();
    const auto counts = partition_counts();
    cluster_ = client_.cluster_id();
    if (!counts || *counts == counts_) return;
    Batch batch;
    batch.notes = check_partitions(config(), shard_, counts_ = *counts, saved_);
    for (const auto& [name, value] : batch.notes) saved_[name] = value;
    assignment_.assign(config(), shard_, counts_, saved_);
    progress_.watch();
    hand_over(std::move(batch));
    if (!publisher_ && !config().summary_topic.empty()) publisher_.emplace(config(), shard_, pipeline());
    ready_ = true;
  }

  void follow_leaders() {
    const bool up = progress_.is_up();
    if (!up) set_behind(true);
    // What comes back after an outage may be another log.
    if (up_.exchange(up) && !up) assignment_.check_logs();
  }

  void hand_over(Batch batch) {
    pipeline().stream(std::move(batch),
                      [this, offsets = Progress::Offsets{assignment_.offsets()}](Pipeline::Fate fate, const Receipt&) {
                        if (fate != Pipeline::Fate::not_logged) progress_.note_counted(offsets);
                      });
  }

  void give_up_offset(Partition& partition, std::string_view why) {
    const std::string problem = fmt::format("topic {}, partition {}: the saved offset {} {}", shown(partition.topic),
                                            partition.number, partition.position.next(), why);
    if (!reset_offset_) {
      throw std::runtime_error(problem +
                               ". To go on from the earliest record that is there, set `properties: "
                               "{auto.offset.reset: earliest}` for one start");
    }
    log::error(fmt::format("{}. Reading goes on from the {} record, as auto.offset.reset says", problem,
                           reset_offset_ == RD_KAFKA_OFFSET_END ? "latest" : "earliest"));
    partition.position.reset(*reset_offset_);
    ++resets_;
    set_behind(true);
    progress_.start_over();
  }

  void read_record(const rd_kafka_message_t& message, Partition& partition, Decoder& reader) {
    if (config().shards > 1 && partition.observed < PartitionerCheck::enough) {
      ++partition.observed;
      partitioners_.observe(message, counts_.begin()->second);
    }
    const Instant time = rd_kafka_message_timestamp(&message, nullptr);
    reader.builder.set_default_time(time > 0 ? std::min(time, end_of_time) : no_time);
    read_value(payload_of(message), reader);
  }

  /// False if some partition must be read from elsewhere.
  bool take(const rd_kafka_message_t& message, Decoder& reader) {
    if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR || message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) [[likely]] {
      Partition& partition = assignment_.partition_of(message);
      const auto verdict = partition.position.take(message, cluster_);
      if (verdict == Position::Verdict::unread) read_record(message, partition, reader);
      if (verdict != Position::Verdict::other_log) return true;
      give_up_offset(partition, "is one of another log: the topic was made again, or this is another cluster");
      return false;
    }
    if (message.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
      if (Partition& partition = assignment_.partition_of(message); !partition.position.try_later_start()) {
        give_up_offset(partition,
                       "has expired, so events were missed, or it is past the end, as in a topic that was made again "
                       "or in another cluster");
      }
      return false;
    }
    if (warnings_.allows()) {
      const std::string place =
          message.rkt == nullptr
              ? ""
              : fmt::format("topic {}, partition {}: ", shown(rd_kafka_topic_name(message.rkt)), message.partition);
      log::warning("Kafka: " + place + rd_kafka_message_errstr(&message));
    }
    return true;
  }

  void read_batch() {
    Decoder& reader = decoder();
    reader.builder.ignore_sequence();
    const std::uint64_t resets = resets_;
    for (int records = 0; !reader.builder.full() && records < 8192; ++records) {
      const Message message = client_.poll(records == 0 ? 100 : 0);
      // The message may be of another log. It will come again.
      if (up_ && assignment_.check_is_due()) {
        assignment_.check_logs();
        break;
      }
      if (!message) break;
      if (!take(*message, reader)) assignment_.seek();
    }
    Batch batch = reader.builder.take();
    assignment_.note_moves(batch.notes);
    if (resets_ != resets) batch.notes[resets_note()] = std::to_string(resets_);
    if (progress_.is_behind()) set_behind(true);
    if (!batch.empty()) hand_over(std::move(batch));
    set_behind(progress_.is_behind());
  }

  void run() override {
    resets_ = parse_number<std::uint64_t>(saved_[resets_note()]).value_or(0);
    while (!stopping()) {
      if (steady_time() - metadata_at_ >= (up_ ? metadata_interval : second)) follow_metadata();
      follow_leaders();
      read_batch();
      progress_.commit_if_due();
      if (const std::string diagnosis = partitioners_.diagnosis(); diagnosis != diagnosis_)
        log::error(diagnosis_ = diagnosis);
    }
    // Records may be unread from here on, so nothing more may settle.
    set_behind(true);
    publisher_.reset();
  }

  Client client_;
  std::optional<std::int64_t> reset_offset_;
  bool behind_;
  Notes saved_;
  int shard_;
  std::string cluster_;
  std::map<std::string, int> counts_;
  Assignment assignment_{client_};
  Progress progress_{client_, assignment_};
  Millis metadata_at_ = 0;

  PartitionerCheck partitioners_;
  std::string diagnosis_;
  std::optional<SummaryPublisher> publisher_;
  log::Throttle warnings_;
  std::atomic<bool> up_ = false;
  std::atomic<bool> ready_ = false;
  std::atomic<std::uint64_t> resets_ = 0;
};

}  // namespace

std::unique_ptr<Input> open_events(const InputConfig& config, const std::shared_ptr<const Settings>& settings,
                                   Pipeline& pipeline) {
  return std::make_unique<EventInput>(config, settings, pipeline);
}

}  // namespace recalld::kafka
