#include "daemon/kafka/assignment.hpp"

#include "daemon/kafka/sharding.hpp"
#include "daemon/system/process.hpp"

namespace recalld::kafka {
namespace {

constexpr Millis shortest_check_pause = 100;
constexpr Millis longest_check_pause = 30 * second;
constexpr const char* identity_suffix = " identity";

}  // namespace

void Assignment::assign(const InputConfig& config, int shard, const std::map<std::string, int>& counts, Notes& saved) {
  for (const auto& [topic, count] : counts) {
    for (int number = shard; number < count; number += config.shards) {
      const std::string note = note_prefix(config, topic) + std::to_string(number);
      partitions_.try_emplace({topic, number},
                              Partition{topic, number, note, {saved[note], saved[note + identity_suffix]}});
    }
  }
  check_logs();
}

void Assignment::check_logs() {
  // While the cluster stays unsettled, checks grow rarer, so that there is time to read between them.
  const Millis since = steady_time() - checked_at_;
  checked_at_ += since;
  check_pause_ =
      since > (2 * check_pause_) + second ? 0 : std::clamp(2 * check_pause_, shortest_check_pause, longest_check_pause);
  client_->settle();
  for (auto& [key, partition] : partitions_) partition.position.doubt();
  seek();
}

bool Assignment::check_is_due() const { return client_->unsettled() && steady_time() >= checked_at_ + check_pause_; }

Partitions Assignment::list_of(std::int64_t (Position::*offset)() const) const {
  Partitions list = make_partitions();
  for (const auto& [key, partition] : partitions_) {
    rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.number)->offset =
        (partition.position.*offset)();
  }
  return list;
}

Assignment::Partition& Assignment::partition_of(const rd_kafka_message_t& message) {
  if (last_ == nullptr || last_topic_ != message.rkt || last_->number != message.partition) {
    last_ = &partitions_.at({rd_kafka_topic_name(message.rkt), message.partition});
    last_topic_ = message.rkt;
  }
  return *last_;
}

void Assignment::note_moves(Notes& notes) {
  for (auto& [key, partition] : partitions_) {
    if (!partition.position.take_moved()) continue;
    notes[partition.note] = partition.position.offset_note();
    notes[partition.note + identity_suffix] = partition.position.identity_note();
  }
}

bool Assignment::has_read(const std::vector<std::int64_t>& ends) const {
  return std::ranges::equal(partitions_, ends,
                            [](const auto& entry, std::int64_t end) { return entry.second.position.next() >= end; });
}

}  // namespace recalld::kafka
