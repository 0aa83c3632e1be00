#include "daemon/kafka/event_input.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "daemon/kafka/partitioners.hpp"
#include "daemon/kafka/summaries.hpp"
#include "daemon/system/log.hpp"
#include "daemon/system/process.hpp"
#include "lib/base/text.hpp"
#include "lib/event/decoder.hpp"

namespace recalld::kafka {
namespace {

constexpr Millis metadata_interval = 30 * second;
constexpr Millis commit_interval = 2 * second;
/// A partition whose last record is this recent is not a backlog, even if more has come since.
constexpr Millis recent = 2 * second;

int shard_of(const InputConfig& config) {
  if (config.shard) return *config.shard;
  std::array<char, 256> buffer{};
  ::gethostname(buffer.data(), buffer.size() - 1);
  const std::string host = split(buffer.data(), '.').front();
  const auto ordinal = parse_number<int>(host.substr(host.find_last_not_of("0123456789") + 1));
  if (!ordinal || *ordinal >= config.shards) {
    throw ConfigError(fmt::format("shard: the host name is {}; expected one that ends in a number from 0 to {}",
                                  shown(host), config.shards - 1));
  }
  return *ordinal;
}

/// There may be a backlog, so this comes before the first question to the engine, which lets time pass.
bool hold_waits(Pipeline& pipeline) {
  pipeline.count_behind(1);
  return true;
}

/// Offsets travel in the batches, so they are saved with the events or not at all.
class EventInput final : public Input {
 public:
  EventInput(const InputConfig& config, const std::shared_ptr<const Settings>& settings, Pipeline& pipeline)
      : Input(config, settings, pipeline),
        shard_(shard_of(config)),
        client_(RD_KAFKA_CONSUMER, properties_of(config)),
        behind_(hold_waits(pipeline)),
        saved_(pipeline.notes()),
        prefix_("kafka " + (config.properties.contains("group.id") ? config.properties.at("group.id") : "recalld") +
                " ") {
    for (const auto& topic : config.topics) {
      const auto saved = saved_.find(prefix_ + topic + " shard");
      if (saved == saved_.end() || saved->second == shard_name()) continue;
      throw ConfigError(
          fmt::format("the state is that of shard {} of {}, and the config says {}: its waiting predictions would miss "
                      "their outcomes. "
                      "Start the new shards on empty state, as docs/scaling.md describes",
                      saved->second, shown(topic), shard_name()));
    }
  }

  [[nodiscard]] bool ready() const override { return ready_; }

  void add_samples(std::vector<ProcessSample>& samples) const override {
    samples.push_back(up_sample(client_, address()));
    const std::lock_guard lock{mutex_};
    samples.insert(samples.end(), lags_.begin(), lags_.end());
  }

 private:
  struct Partition {
    std::string topic;
    int number = 0;
    std::int64_t next = RD_KAFKA_OFFSET_BEGINNING;
    Instant last_timestamp = 0;
    int observed = 0;
    bool moved = false;
  };

  [[nodiscard]] std::string shard_name() const { return fmt::format("{}/{}", shard_, config().shards); }
  [[nodiscard]] std::string offset_note(const Partition& partition) const {
    return fmt::format("{}{} {}", prefix_, partition.topic, partition.number);
  }

  void set_behind(bool behind) {
    if (std::exchange(behind_, behind) != behind) pipeline().count_behind(behind ? 1 : -1);
  }

  void check_sharding(const std::map<std::string, int>& counts) {
    const auto& [first_topic, first_count] = *counts.begin();
    for (const auto& [topic, count] : counts) {
      if (count != first_count) {
        throw std::runtime_error(
            fmt::format("the topics {} and {} have {} and {} partitions; shards need equal counts, or an id's outcome "
                        "misses its prediction",
                        shown(first_topic), shown(topic), first_count, count));
      }
      if (count < config().shards)
        throw std::runtime_error(fmt::format("the topic {} has {} partitions, fewer than the {} shards", shown(topic),
                                             count, config().shards));
      const std::string& before =
          saved_.try_emplace(prefix_ + topic + " partitions", std::to_string(count)).first->second;
      if (before == std::to_string(count)) continue;
      throw std::runtime_error(fmt::format(
          "the topic {} had {} partitions and now has {}, so ids have moved between shards; see docs/scaling.md",
          shown(topic), before, count));
    }
  }

  void follow_metadata() {
    metadata_at_ = steady_time();
    std::vector<std::string> topics = config().topics;
    if (!config().summary_topic.empty()) topics.push_back(config().summary_topic);
    auto counts = client_.partition_counts(topics);
    if (!counts) return;
    counts->erase(config().summary_topic);
    if (*counts == counts_) return;
    if (config().shards > 1) check_sharding(*counts);

    Batch batch;
    for (const auto& [topic, count] : *counts) {
      batch.notes[prefix_ + topic + " shard"] = shard_name();
      batch.notes[prefix_ + topic + " partitions"] = std::to_string(count);
      for (int number = shard_; number < count; number += config().shards) {
        const auto [entry, is_new] = partitions_.try_emplace({topic, number}, Partition{topic, number});
        if (is_new)
          entry->second.next =
              parse_number<std::int64_t>(saved_[offset_note(entry->second)]).value_or(RD_KAFKA_OFFSET_BEGINNING);
      }
    }
    pipeline().stream(std::move(batch));
    counts_ = *counts;
    client_.assign(positions());
    if (!publisher_ && !config().summary_topic.empty()) publisher_.emplace(config(), shard_, pipeline());
    ready_ = true;
  }

  [[nodiscard]] Partitions positions() const {
    Partitions list = make_partitions();
    for (const auto& [key, partition] : partitions_) {
      rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.number)->offset = partition.next;
    }
    return list;
  }

  Partition& partition_of(const rd_kafka_message_t& message) {
    if (last_ == nullptr || last_topic_ != message.rkt || last_->number != message.partition) {
      last_ = &partitions_.at({rd_kafka_topic_name(message.rkt), message.partition});
      last_topic_ = message.rkt;
    }
    return *last_;
  }

  void handle_error(const rd_kafka_message_t& message) {
    const std::string place =
        message.rkt == nullptr
            ? ""
            : fmt::format("topic {}, partition {}: ", shown(rd_kafka_topic_name(message.rkt)), message.partition);
    if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      Partition& partition = partition_of(message);
      partition.next = std::max(partition.next, message.offset);
    } else if (message.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
      throw std::runtime_error(place +
                               "the saved offset has expired or is out of range, so events were missed. To go on from "
                               "the earliest that is left, set "
                               "`properties: {auto.offset.reset: earliest}` for one start");
    } else if (warnings_.allows()) {
      log::warning("Kafka: " + place + rd_kafka_message_errstr(&message));
    }
  }

  void read_record(const rd_kafka_message_t& message, Decoder& reader) {
    Partition& partition = partition_of(message);
    if (message.offset < partition.next) return;
    partition.next = message.offset + 1;
    partition.moved = true;
    partition.last_timestamp = rd_kafka_message_timestamp(&message, nullptr);
    if (config().shards > 1 && partition.observed < PartitionerCheck::enough) {
      ++partition.observed;
      partitioners_.observe(message, counts_.begin()->second);
    }
    reader.builder.set_default_time(partition.last_timestamp > 0 ? std::min(partition.last_timestamp, end_of_time)
                                                                 : no_time);
    reader.read(payload_of(message));
  }

  void read_batch() {
    Decoder& reader = decoder();
    reader.builder.ignore_sequence();
    for (int records = 0; !reader.builder.full() && records < 8192; ++records) {
      const Message message = client_.poll(records == 0 ? 100 : 0);
      if (!message) break;
      message->err == RD_KAFKA_RESP_ERR_NO_ERROR ? read_record(*message, reader) : handle_error(*message);
    }
    Batch batch = reader.builder.take();
    bool behind = !client_.up();
    const Instant now = wall_time();
    for (auto& [key, partition] : partitions_) {
      if (std::exchange(partition.moved, false)) batch.notes[offset_note(partition)] = std::to_string(partition.next);
      behind = behind || (now - partition.last_timestamp > recent && lag_of(partition) != 0);
    }
    // After an outage, what is known of the partitions' ends is old for a moment.
    if (!client_.up()) unsure_until_ = steady_time() + recent;
    behind = behind || steady_time() < unsure_until_;
    if (behind) set_behind(true);
    uncommitted_ = uncommitted_ || !batch.empty();
    if (!batch.empty()) pipeline().stream(std::move(batch));
    set_behind(behind);
  }

  /// Nothing until the broker has said where the partition ends.
  [[nodiscard]] std::optional<std::int64_t> lag_of(const Partition& partition) const {
    std::int64_t low = 0;
    std::int64_t high = -1;
    rd_kafka_get_watermark_offsets(client_.get(), partition.topic.c_str(), partition.number, &low, &high);
    if (high < 0) return std::nullopt;
    return std::max<std::int64_t>(0, high - std::max({partition.next, low, std::int64_t{0}}));
  }

  void report() {
    reported_at_ = steady_time();
    std::vector<ProcessSample> lags;
    for (const auto& [key, partition] : partitions_) {
      if (const auto lag = lag_of(partition)) {
        lags.push_back({"recalld_kafka_lag_records",
                        "Records of a partition that are yet to be read.",
                        static_cast<double>(*lag),
                        {{"topic", partition.topic}, {"partition", std::to_string(partition.number)}}});
      }
    }
    if (const std::string diagnosis = partitioners_.diagnosis(); diagnosis != diagnosis_)
      log::error(diagnosis_ = diagnosis);
    if (uncommitted_ && reported_at_ - committed_at_ >= commit_interval) {
      // For lag tools alone, and only once the engine has the events.
      committed_at_ = reported_at_;
      uncommitted_ = false;
      pipeline().stream({}, [this, offsets = std::shared_ptr{positions()}](const auto&) {
        rd_kafka_commit(client_.get(), offsets.get(), 1);
      });
    }
    const std::lock_guard lock{mutex_};
    lags_ = std::move(lags);
  }

  void run() override {
    while (!stopping()) {
      if (steady_time() - metadata_at_ >= (client_.up() ? metadata_interval : second)) follow_metadata();
      read_batch();
      if (steady_time() - reported_at_ >= 250) report();
    }
    publisher_.reset();
    set_behind(false);
  }

  int shard_;
  Client client_;
  bool behind_;
  Notes saved_;
  std::string prefix_;
  std::map<std::string, int> counts_;
  std::map<std::pair<std::string, int>, Partition> partitions_;
  Partition* last_ = nullptr;
  const rd_kafka_topic_t* last_topic_ = nullptr;
  PartitionerCheck partitioners_;
  std::string diagnosis_;
  std::optional<SummaryPublisher> publisher_;
  bool uncommitted_ = false;
  Millis metadata_at_ = 0;
  Millis reported_at_ = 0;
  Millis committed_at_ = 0;
  Millis unsure_until_ = 0;
  log::Throttle warnings_;
  std::atomic<bool> ready_ = false;
  mutable std::mutex mutex_;
  std::vector<ProcessSample> lags_;
};

}  // namespace

std::unique_ptr<Input> open_events(const InputConfig& config, const std::shared_ptr<const Settings>& settings,
                                   Pipeline& pipeline) {
  return std::make_unique<EventInput>(config, settings, pipeline);
}

}  // namespace recalld::kafka
