#include "daemon/kafka/event_input.hpp"

#include <fmt/core.h>

#include "daemon/kafka/end_watch.hpp"
#include "daemon/kafka/partitioners.hpp"
#include "daemon/kafka/position.hpp"
#include "daemon/kafka/sharding.hpp"
#include "daemon/kafka/summaries.hpp"
#include "daemon/system/process.hpp"
#include "lib/base/text.hpp"
#include "lib/event/decoder.hpp"

namespace recalld::kafka {
namespace {

constexpr Millis metadata_interval = 30 * second;
constexpr Millis commit_interval = 2 * second;
constexpr Millis report_interval = 250;
/// After an outage, producers need a moment to send what they have held.
constexpr Millis outage_grace = 2 * second;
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
    const std::lock_guard lock{mutex_};
    samples.insert(samples.end(), lags_.begin(), lags_.end());
  }

 private:
  struct Partition {
    std::string topic;
    int number = 0;
    /// The name of the note that holds its offset.
    std::string note;
    Position position;
    int observed = 0;
  };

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
    save(std::move(batch));
    last_ = nullptr;
    partitions_.clear();
    for (const auto& [topic, count] : counts_) {
      for (int number = shard_; number < count; number += config().shards) {
        const std::string note = note_prefix(config(), topic) + std::to_string(number);
        partitions_.emplace(std::pair{topic, number},
                            Partition{topic, number, note, {saved_[note], saved_[note + " identity"]}});
      }
    }
    check_logs();
    ends_.emplace(client_, list_of(&Position::next));
    goal_.reset();
    if (!publisher_ && !config().summary_topic.empty()) publisher_.emplace(config(), shard_, pipeline());
    ready_ = true;
  }

  void save(Batch batch) {
    for (const auto& [name, value] : batch.notes) saved_[name] = value;
    pipeline().stream(std::move(batch));
  }

  [[nodiscard]] Partitions list_of(std::int64_t (Position::*offset)() const) const {
    Partitions list = make_partitions();
    for (const auto& [key, partition] : partitions_) {
      rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.number)->offset =
          (partition.position.*offset)();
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
    goal_.reset();
    caught_up_at_.reset();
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
      Partition& partition = partition_of(message);
      const auto verdict = partition.position.take(message, cluster_);
      if (verdict == Position::Verdict::unread) read_record(message, partition, reader);
      if (verdict != Position::Verdict::other_log) return true;
      give_up_offset(partition, "is one of another log: the topic was made again, or this is another cluster");
      return false;
    }
    if (message.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
      if (Partition& partition = partition_of(message); !partition.position.try_later_start()) {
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
      // Such a message will come again.
      if (client_.unsettled() && up_ && steady_time() >= checked_at_ + check_pause_) {
        check_logs();
        break;
      }
      if (!message) break;
      if (!take(*message, reader)) client_.assign(list_of(&Position::start));
    }
    Batch batch = reader.builder.take();
    for (auto& [key, partition] : partitions_) {
      if (!partition.position.take_moved()) continue;
      batch.notes[partition.note] = partition.position.offset_note();
      batch.notes[partition.note + " identity"] = partition.position.identity_note();
    }
    if (resets_ != resets) batch.notes[resets_note()] = std::to_string(resets_);
    const bool behind = is_behind();
    if (behind) set_behind(true);
    uncommitted_ = uncommitted_ || !batch.empty();
    if (!batch.empty()) save(std::move(batch));
    set_behind(behind);
  }

  void set_up(const EndWatch::Status& status) {
    const bool up = status.answer && status.problem.empty();
    if (!status.problem.empty() && leader_warnings_.allows())
      log::warning("Kafka: not every partition's leader answers, so no wait runs: " + status.problem);
    if (up_.exchange(up) && !up) check_logs();
  }

  /// What comes back after an outage or a failed fetch may be another log.
  void check_logs() {
    // A check discards what was fetched ahead, so while the cluster stays unsettled they grow rarer.
    const Millis since = steady_time() - checked_at_;
    checked_at_ += since;
    check_pause_ = since > 2 * check_pause_ + second ? 0 : std::clamp<Millis>(2 * check_pause_, 100, metadata_interval);
    client_.settle();
    for (auto& [key, partition] : partitions_) partition.position.doubt();
    client_.assign(list_of(&Position::start));
  }

  /// It has caught up as of some moment once it has read to where every partition ended then.
  bool is_behind() {
    if (!ends_) return true;
    const EndWatch::Status status = ends_->status();
    set_up(status);
    const auto has_read = [this](const EndWatch::Answer& answer) {
      return std::ranges::equal(partitions_, answer.ends, [](const auto& entry, std::int64_t end) {
        return entry.second.position.next() >= end;
      });
    };
    for (const auto& answer : {goal_, status.answer}) {
      if (answer && has_read(*answer)) caught_up_at_ = answer->asked_at;
    }
    if (!goal_ || has_read(*goal_)) goal_ = status.answer;
    const Millis now = steady_time();
    return !caught_up_at_ || now - *caught_up_at_ > ends_->patience() ||
           (status.failed_at && now - *status.failed_at < outage_grace + ends_->patience());
  }

  [[nodiscard]] std::vector<ProcessSample> lags() const {
    std::vector<ProcessSample> lags;
    const auto answer = ends_ ? ends_->status().answer : nullptr;
    for (auto entry = partitions_.begin(); answer && entry != partitions_.end(); ++entry) {
      const Partition& partition = entry->second;
      std::int64_t low = 0;
      std::int64_t high = 0;
      rd_kafka_get_watermark_offsets(client_.get(), partition.topic.c_str(), partition.number, &low, &high);
      const std::int64_t lag = answer->ends[lags.size()] - std::max({partition.position.next(), low, std::int64_t{0}});
      lags.push_back({"recalld_kafka_lag_records",
                      "Records of a partition that are yet to be read.",
                      static_cast<double>(std::max<std::int64_t>(lag, 0)),
                      {{"topic", partition.topic}, {"partition", std::to_string(partition.number)}}});
    }
    return lags;
  }

  void report() {
    reported_at_ = steady_time();
    if (const std::string diagnosis = partitioners_.diagnosis(); diagnosis != diagnosis_)
      log::error(diagnosis_ = diagnosis);
    if (uncommitted_ && reported_at_ - committed_at_ >= commit_interval) {
      // For lag tools alone, and only once the engine has the events.
      committed_at_ = reported_at_;
      uncommitted_ = false;
      pipeline().stream({}, [this, offsets = std::shared_ptr{list_of(&Position::next)}](Pipeline::Fate fate, auto&) {
        if (fate == Pipeline::Fate::run) rd_kafka_commit(client_.get(), offsets.get(), 1);
      });
    }
    auto fresh = lags();
    const std::lock_guard lock{mutex_};
    lags_ = std::move(fresh);
  }

  void run() override {
    resets_ = parse_number<std::uint64_t>(saved_[resets_note()]).value_or(0);
    while (!stopping()) {
      if (steady_time() - metadata_at_ >= (up_ ? metadata_interval : second)) follow_metadata();
      read_batch();
      if (steady_time() - reported_at_ >= report_interval) report();
    }
    // Records may be unread from here on, so nothing more may settle.
    set_behind(true);
    publisher_.reset();
    ends_.reset();
  }

  Client client_;
  std::optional<std::int64_t> reset_offset_;
  bool behind_;
  Notes saved_;
  int shard_;
  std::string cluster_;
  std::map<std::string, int> counts_;
  std::map<std::pair<std::string, int>, Partition> partitions_;
  Partition* last_ = nullptr;
  const rd_kafka_topic_t* last_topic_ = nullptr;

  std::optional<EndWatch> ends_;
  /// The oldest answer that has not been read up to.
  std::shared_ptr<const EndWatch::Answer> goal_;
  std::optional<Millis> caught_up_at_;
  Millis checked_at_ = 0;
  Millis check_pause_ = 0;

  PartitionerCheck partitioners_;
  std::string diagnosis_;
  std::optional<SummaryPublisher> publisher_;
  bool uncommitted_ = false;
  Millis metadata_at_ = 0;
  Millis reported_at_ = 0;
  Millis committed_at_ = 0;
  log::Throttle warnings_;
  log::Throttle leader_warnings_;
  std::atomic<bool> ready_ = false;
  std::atomic<bool> up_ = false;
  std::atomic<std::uint64_t> resets_ = 0;
  mutable std::mutex mutex_;
  std::vector<ProcessSample> lags_;
};

}  // namespace

std::unique_ptr<Input> open_events(const InputConfig& config, const std::shared_ptr<const Settings>& settings,
                                   Pipeline& pipeline) {
  return std::make_unique<EventInput>(config, settings, pipeline);
}

}  // namespace recalld::kafka
