#pragma once

#include <algorithm>

#include "daemon/kafka/client.hpp"

namespace recalld::kafka {

/// Tells from their first records how topics are partitioned. Shards only work if all are partitioned alike.
class PartitionerCheck {
 public:
  void observe(const rd_kafka_message_t& message, int partitions) {
    Topic& topic = topics_[rd_kafka_topic_name(message.rkt)];
    ++topic.records;
    if (message.key_len == 0) return;
    ++topic.keyed;
    const auto agrees = [&](auto partitioner) {
      return partitioner(message.rkt, message.key, message.key_len, partitions, nullptr, nullptr) == message.partition
                 ? 1
                 : 0;
    };
    topic.murmur2 += agrees(rd_kafka_msg_partitioner_murmur2);
    topic.crc32 += agrees(rd_kafka_msg_partitioner_consistent);
  }

  /// Empty while the topics seen well enough agree.
  [[nodiscard]] std::string diagnosis() const {
    std::string list;
    std::string_view first;
    bool differ = false;
    for (const auto& [name, topic] : topics_) {
      if (topic.records < enough) continue;
      if (first.empty()) first = topic.method();
      differ = differ || topic.method() != first;
      list += (list.empty() ? "" : ", ") + name + " by " + std::string{topic.method()};
    }
    if (!differ) return "";
    return "the topics have different partitioners (" + list +
           "), so outcomes reach other shards than their predictions. Key every "
           "record by its id, and give librdkafka producers partitioner=murmur2_random";
  }

  /// The records of each partition that are worth a look.
  static constexpr int enough = 50;

 private:
  struct Topic {
    int records = 0;
    int keyed = 0;
    int murmur2 = 0;
    int crc32 = 0;

    [[nodiscard]] std::string_view method() const {
      if (keyed == 0) return "no key";
      if (murmur2 == keyed) return "murmur2";
      return crc32 == keyed ? "CRC32" : "another rule";
    }
  };

  std::map<std::string, Topic> topics_;
};

}  // namespace recalld::kafka
