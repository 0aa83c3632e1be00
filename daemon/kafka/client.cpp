#include "daemon/kafka/client.hpp"

#include <fmt/core.h>

#include <future>
#include <span>
#include <thread>

#include "daemon/system/file.hpp"
#include "lib/base/text.hpp"

namespace recalld::kafka {
namespace {

/// Earlier ones repeat their nonce, which brokers tolerated before Kafka 4.
constexpr int first_with_strict_scram = 0x02060100;

Properties with_defaults(rd_kafka_type_t type, Properties properties) {
  // Errors come through the callback, which limits their rate.
  properties.insert({{"client.id", "recalld"},
                     {"log_level", "0"},
                     {"reconnect.backoff.max.ms", "2000"},
                     {"socket.keepalive.enable", "true"}});
  if (type == RD_KAFKA_PRODUCER) {
    // Java's partitioner, so that keys go where other producers send them.
    properties.insert(
        {{"partitioner", "murmur2_random"}, {"enable.idempotence", "true"}, {"message.timeout.ms", "30000"}});
    return properties;
  }
  // By default an offset that has expired would jump to the end without a word.
  properties.insert({{"group.id", "recalld"},
                     {"auto.offset.reset", "error"},
                     {"fetch.wait.max.ms", "100"},
                     {"queued.min.messages", "1000000"}});
  properties["enable.auto.commit"] = properties["enable.auto.offset.store"] = "false";
  properties["enable.partition.eof"] = "true";
  // The group is never joined, so this is only how long a commit may wait for its coordinator, and hold up a stop.
  properties["session.timeout.ms"] = "1000";
  return properties;
}

auto make_conf(const Properties& properties) {
  std::unique_ptr<rd_kafka_conf_t, Destroyer<rd_kafka_conf_destroy>> conf{rd_kafka_conf_new()};
  std::array<char, 512> problem{};
  for (const auto& [name, value] : properties) {
    const auto result = rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), problem.data(), problem.size());
    // librdkafka's own message would show the value, which may be a secret.
    if (result != RD_KAFKA_CONF_OK) {
      throw ConfigError(
          "the Kafka property " + shown(name) +
          (result == RD_KAFKA_CONF_UNKNOWN ? " is not one of librdkafka's" : " has a value that librdkafka refuses"));
    }
  }
  return conf;
}

}  // namespace

void check(const Properties& properties) { make_conf(properties); }

Properties properties_of(const InputConfig& input) {
  Properties properties = input.properties;
  for (const auto& [name, path] : input.property_files) properties[name] = read_secret(path);
  properties["bootstrap.servers"] = input.address;
  return properties;
}

Client::Client(rd_kafka_type_t type, const Properties& properties) {
  for (const char* name : {"sasl.mechanism", "sasl.mechanisms"})
    uses_scram_ = uses_scram_ || (properties.contains(name) && properties.at(name).starts_with("SCRAM"));
  auto conf = make_conf(with_defaults(type, properties));
  std::array<char, 512> problem{};
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_error_cb(conf.get(), on_error);
  if (type == RD_KAFKA_PRODUCER) rd_kafka_conf_set_dr_msg_cb(conf.get(), on_delivery);
  if (type == RD_KAFKA_CONSUMER) rd_kafka_conf_interceptor_add_on_new(conf.get(), "recalld", watch_requests, this);
  handle_ = rd_kafka_new(type, conf.get(), problem.data(), problem.size());
  if (handle_ == nullptr) throw ConfigError(std::string{"Kafka: "} + problem.data());
  std::ignore = conf.release();  // The client owns it now.
  if (type == RD_KAFKA_CONSUMER) rd_kafka_poll_set_consumer(handle_);
}

Client::~Client() {
  // Closing would wait for a group that it never joined. Even so, librdkafka waits minutes for the answer to a commit
  // from a broker that hangs. Clients end only with the process, which need not wait that long.
  std::packaged_task<void()> destroy{
      [handle = handle_] { rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }};
  const auto destroyed = destroy.get_future();
  std::thread{std::move(destroy)}.detach();
  destroyed.wait_for(std::chrono::seconds{3});
}

void Client::on_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* self) {
  auto& client = *static_cast<Client*>(self);
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || code == RD_KAFKA_RESP_ERR__TRANSPORT) client.up_ = false;
  const bool login = code == RD_KAFKA_RESP_ERR__AUTHENTICATION;
  if (!(login ? client.login_warnings_ : client.warnings_).allows()) return;
  std::string message = std::string{"Kafka: "} + reason;
  if (login && client.uses_scram_ && rd_kafka_version() < first_with_strict_scram) {
    message += fmt::format(
        ". The password may be right: this recalld runs on librdkafka {}, whose SCRAM cannot log in to Kafka 4. Use "
        "librdkafka 2.6.1 or later, as in recalld's container image, or PLAIN or a client certificate over TLS",
        rd_kafka_version_str());
  }
  log::warning(message);
}

rd_kafka_resp_err_t Client::watch_requests(rd_kafka_t* handle, const rd_kafka_conf_t* /*conf*/, void* self,
                                           char* /*problem*/, std::size_t /*size*/) {
  const auto on_request = [](rd_kafka_t*, int, const char*, std::int32_t, std::int16_t kind, std::int16_t, std::int32_t,
                             std::size_t, void* client) {
    constexpr std::int16_t metadata = 3;
    if (kind == metadata && !static_cast<Client*>(client)->asking_for_metadata_)
      static_cast<Client*>(client)->unsettled_ = true;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  };
  return rd_kafka_interceptor_add_on_request_sent(handle, "recalld", on_request, self);
}

void Client::on_delivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* self) {
  if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
    static_cast<Client*>(self)->delivery_error_ = rd_kafka_err2str(message->err);
}

std::optional<std::map<std::string, int>> Client::partition_counts(const std::vector<std::string>& topics) {
  // All topics: asking for one by name can create it.
  const rd_kafka_metadata_t* answer = nullptr;
  asking_for_metadata_ = true;
  up_ = rd_kafka_metadata(handle_, 1, nullptr, &answer, 2000) == RD_KAFKA_RESP_ERR_NO_ERROR;
  asking_for_metadata_ = false;
  // Nothing else would tell a producer's user why.
  if (!up_ && rd_kafka_type(handle_) == RD_KAFKA_PRODUCER) rd_kafka_poll(handle_, 0);
  if (!up_) return std::nullopt;
  const std::unique_ptr<const rd_kafka_metadata_t, Destroyer<rd_kafka_metadata_destroy>> metadata{answer};
  std::map<std::string, int> counts;
  for (const auto& topic : std::span{metadata->topics, static_cast<std::size_t>(metadata->topic_cnt)}) {
    if (std::ranges::count(topics, topic.topic) > 0 && topic.partition_cnt > 0)
      counts[topic.topic] = topic.partition_cnt;
  }
  for (const auto& topic : topics) {
    if (!counts.contains(topic))
      throw MissingTopic("the topic " + shown(topic) + " does not exist, or this client may not see it");
  }
  return counts;
}

std::string Client::cluster_id() const {
  char* id = rd_kafka_clusterid(handle_, 0);
  std::string copy = id == nullptr ? "" : id;
  rd_kafka_mem_free(handle_, id);
  return copy;
}

void Client::assign(const Partitions& partitions) const {
  if (const auto error = rd_kafka_assign(handle_, partitions.get()))
    throw std::runtime_error(std::string{"cannot assign partitions: "} + rd_kafka_err2str(error));
}

void Client::produce(const std::string& topic, std::string_view key, std::string_view value) {
  while (true) {
    std::array<rd_kafka_vu_t, 4> parts{
        {{RD_KAFKA_VTYPE_TOPIC}, {RD_KAFKA_VTYPE_MSGFLAGS}, {RD_KAFKA_VTYPE_VALUE}, {RD_KAFKA_VTYPE_KEY}}};
    parts[0].u.cstr = topic.c_str();
    parts[1].u.i = RD_KAFKA_MSG_F_COPY;
    parts[2].u.mem = {const_cast<char*>(value.data()), value.size()};
    parts[3].u.mem = {const_cast<char*>(key.data()), key.size()};
    const std::unique_ptr<rd_kafka_error_t, Destroyer<rd_kafka_error_destroy>> error{
        rd_kafka_produceva(handle_, parts.data(), key.empty() ? 3 : 4)};
    if (!error) return;
    if (rd_kafka_error_code(error.get()) != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      delivery_error_ = rd_kafka_error_string(error.get());
      return;
    }
    rd_kafka_poll(handle_, 50);
  }
}

std::string Client::flush(int timeout_millis) {
  if (const auto error = rd_kafka_flush(handle_, timeout_millis)) delivery_error_ = rd_kafka_err2str(error);
  return std::exchange(delivery_error_, "");
}

}  // namespace recalld::kafka
