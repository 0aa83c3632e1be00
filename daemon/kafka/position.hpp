#pragma once

#include <utility>

#include "daemon/kafka/client.hpp"

namespace recalld::kafka {

/// How far one partition has been read, and which log that was.
///
/// An offset means nothing in a topic that was made again, or in another cluster, and Kafka does not say when that has
/// happened. So reading resumes at the last record that was read, which must still be the same.
class Position {
 public:
  enum class Verdict : std::uint8_t { unread, read_before, other_log };

  /// From what `offset_note` and `identity_note` gave. With neither, it is the partition's beginning.
  Position(std::string_view offset, std::string_view identity);

  [[nodiscard]] std::string offset_note() const { return std::to_string(next_); }
  [[nodiscard]] std::string identity_note() const;
  /// Whether the notes have changed since it was last asked.
  [[nodiscard]] bool take_moved() { return std::exchange(moved_, false); }

  /// Negative for the partition's beginning or end.
  [[nodiscard]] std::int64_t next() const { return next_; }
  /// Where to assign the partition.
  [[nodiscard]] std::int64_t start() const { return checking_ && last_offset_ >= 0 ? last_offset_ : next_; }
  /// Has the log checked again, from the next `start`.
  void doubt() { checking_ = true; }

  /// Takes a record, or the event that marks the partition's end. `cluster` is that of the brokers.
  Verdict take(const rd_kafka_message_t& message, const std::string& cluster);
  /// The brokers do not have `start`. True if another start is worth a try.
  [[nodiscard]] bool try_later_start();
  /// `offset` stands for the beginning or the end.
  void reset(std::int64_t offset);

 private:
  [[nodiscard]] bool is_same_log(const rd_kafka_message_t& first, const std::string& cluster) const;

  std::int64_t next_;
  std::int64_t last_offset_ = -1;
  std::uint64_t last_hash_ = 0;
  std::string cluster_;
  bool checking_ = true;
  bool moved_ = false;
};

}  // namespace recalld::kafka
