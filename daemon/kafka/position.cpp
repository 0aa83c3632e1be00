#include "daemon/kafka/position.hpp"

#include <fmt/core.h>

#include "lib/base/hash.hpp"
#include "lib/base/text.hpp"

namespace recalld::kafka {
namespace {

std::uint64_t hash_of(const rd_kafka_message_t& record) {
  return hash(payload_of(record), static_cast<std::uint64_t>(rd_kafka_message_timestamp(&record, nullptr)));
}

bool is_end(const rd_kafka_message_t& message) { return message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF; }

}  // namespace

Position::Position(std::string_view offset, std::string_view identity)
    : next_(parse_number<std::int64_t>(offset).value_or(RD_KAFKA_OFFSET_BEGINNING)) {
  const auto parts = split(identity, ' ');
  // A version that keeps no identity may have moved the offset on since.
  if (parts.size() != 4 || parts[0] != offset) return;
  last_offset_ = parse_number<std::int64_t>(parts[1]).value_or(-1);
  last_hash_ = parse_number<std::uint64_t>(parts[2]).value_or(0);
  cluster_ = parts[3];
}

std::string Position::identity_note() const {
  return fmt::format("{} {} {} {}", next_, last_offset_, last_hash_, cluster_);
}

bool Position::is_same_log(const rd_kafka_message_t& first, const std::string& cluster) const {
  if (next_ <= 0) return true;
  if (!is_end(first) && first.offset == last_offset_) return hash_of(first) == last_hash_;
  // Retention or compaction may have taken that record.
  return first.offset >= next_ && (cluster_.empty() || cluster.empty() || cluster == cluster_);
}

Position::Verdict Position::take(const rd_kafka_message_t& message, const std::string& cluster) {
  if (std::exchange(checking_, false)) {
    if (!is_same_log(message, cluster)) return Verdict::other_log;
    moved_ = std::exchange(cluster_, cluster) != cluster || moved_;
  }
  // The end may lie past the last record, after transactions' markers.
  const std::int64_t next = message.offset + (is_end(message) ? 0 : 1);
  if (next <= next_) return Verdict::read_before;
  next_ = next;
  moved_ = true;
  if (is_end(message)) return Verdict::read_before;
  last_offset_ = message.offset;
  last_hash_ = hash_of(message);
  return Verdict::unread;
}

bool Position::try_later_start() {
  if (next_ < 0) return true;
  if (start() == next_) return false;
  last_offset_ = -1;
  return true;
}

void Position::reset(std::int64_t offset) {
  next_ = offset;
  last_offset_ = -1;
  checking_ = moved_ = true;
}

}  // namespace recalld::kafka
