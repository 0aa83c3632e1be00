#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "daemon/system/log.hpp"
#include "lib/settings/config.hpp"

namespace recalld::kafka {

template <auto destroy> struct Destroyer {
  template <class Handle> void operator()(Handle* handle) const { destroy(handle); }
};
using Message = std::unique_ptr<rd_kafka_message_t, Destroyer<rd_kafka_message_destroy>>;
using Partitions = std::unique_ptr<rd_kafka_topic_partition_list_t, Destroyer<rd_kafka_topic_partition_list_destroy>>;
using Properties = std::map<std::string, std::string>;

inline Partitions make_partitions() { return Partitions{rd_kafka_topic_partition_list_new(0)}; }
inline std::string_view payload_of(const rd_kafka_message_t& message) {
  return {static_cast<const char*>(message.payload), message.len};
}

/// An input's brokers and properties, with those that are kept in files.
Properties properties_of(const InputConfig& input);

/// Throws ConfigError for a property that librdkafka refuses.
void check(const Properties& properties);

struct MissingTopic : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A librdkafka consumer or producer. Offsets are the caller's to keep.
class Client {
 public:
  /// Throws ConfigError for a property that librdkafka refuses.
  Client(rd_kafka_type_t type, const Properties& properties);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  [[nodiscard]] rd_kafka_t* get() const { return handle_; }
  /// The number of partitions of each of `topics`; nothing while no broker answers. Throws MissingTopic.
  [[nodiscard]] std::optional<std::map<std::string, int>> partition_counts(const std::vector<std::string>& topics);
  /// False from a failure to reach the brokers until `partition_counts` next succeeds.
  [[nodiscard]] bool up() const { return up_; }
  /// Whether librdkafka has asked for metadata by itself since `settle`. It does that when a fetch fails, and it is the
  /// only sign that it gives of a topic that was deleted and made again at once.
  [[nodiscard]] bool unsettled() const { return unsettled_; }
  void settle() { unsettled_ = false; }
  /// Empty until a broker has said.
  [[nodiscard]] std::string cluster_id() const;

  void assign(const Partitions& partitions) const;
  [[nodiscard]] Message poll(int timeout_millis) const {
    return Message{rd_kafka_consumer_poll(handle_, timeout_millis)};
  }

  /// Waits while the queue is full. An empty key is none.
  void produce(const std::string& topic, std::string_view key, std::string_view value);
  /// Waits for what was produced. Returns why any of it was not delivered; empty if all was.
  [[nodiscard]] std::string flush(int timeout_millis);

 private:
  static void on_error(rd_kafka_t* handle, int code, const char* reason, void* self);
  static rd_kafka_resp_err_t watch_requests(rd_kafka_t* handle, const rd_kafka_conf_t* conf, void* self, char* problem,
                                            std::size_t size);
  static void on_delivery(rd_kafka_t* handle, const rd_kafka_message_t* message, void* self);

  rd_kafka_t* handle_ = nullptr;
  std::atomic<bool> up_ = false;
  std::atomic<bool> asking_for_metadata_ = false;
  std::atomic<bool> unsettled_ = false;
  bool uses_scram_ = false;
  log::Throttle warnings_;
  log::Throttle login_warnings_;
  std::string delivery_error_;
};

}  // namespace recalld::kafka
