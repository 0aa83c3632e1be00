#pragma once

#include "daemon/kafka/position.hpp"
#include "lib/event/batch.hpp"

namespace recalld::kafka {

/// The partitions that one input reads, and where it stands in each.
class Assignment {
 public:
  struct Partition {
    std::string topic;
    int number = 0;
    /// The name of the note that holds its offset.
    std::string note;
    Position position;
    /// How many of its records have been shown to a PartitionerCheck.
    int observed = 0;
  };

  explicit Assignment(Client& client) : client_(&client) {}

  /// Starts to read a shard's share of the topics, from the positions in `saved`.
  void assign(const InputConfig& config, int shard, const std::map<std::string, int>& counts, Notes& saved);
  /// Reads on from each position's start. What was fetched ahead is discarded.
  void seek() const { client_->assign(list_of(&Position::start)); }
  /// The same, and each position checks that its log is still the one that it was.
  void check_logs();
  /// Whether a fetch has failed since the last check, and there is time for another.
  [[nodiscard]] bool check_is_due() const;

  Partition& partition_of(const rd_kafka_message_t& message);
  /// Adds the notes of the positions that have moved since it was last called.
  void note_moves(Notes& notes);
  [[nodiscard]] Partitions offsets() const { return list_of(&Position::next); }
  /// `ends` are in the order of `offsets`.
  [[nodiscard]] bool has_read(const std::vector<std::int64_t>& ends) const;

 private:
  [[nodiscard]] Partitions list_of(std::int64_t (Position::*offset)() const) const;

  Client* client_;
  std::map<std::pair<std::string, int>, Partition> partitions_;
  Partition* last_ = nullptr;
  const rd_kafka_topic_t* last_topic_ = nullptr;
  Millis checked_at_ = 0;
  Millis check_pause_ = 0;
};

}  // namespace recalld::kafka
