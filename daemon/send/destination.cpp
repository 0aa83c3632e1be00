#include "daemon/send/destination.hpp"

#include <curl/curl.h>

#include <nlohmann/json.hpp>
#include <thread>
#include <zmq.hpp>

#include "daemon/kafka/client.hpp"
#include "daemon/system/file.hpp"
#include "daemon/zeromq/curve.hpp"
#include "lib/base/text.hpp"

namespace recalld {
namespace {

constexpr int connect_millis = 5000;

class ZmqDestination final : public Destination {
 public:
  explicit ZmqDestination(const Target& target) : endpoint_(target.address) {
    CurveKeys{{.curve_secret_key_file = target.curve_secret_key_file, .curve_server_key = target.curve_server_key}}
        .secure_client(socket_);
    socket_.set(zmq::sockopt::linger, 0);
    socket_.set(zmq::sockopt::sndhwm, 16);
    socket_.set(zmq::sockopt::sndtimeo, 60'000);
    socket_.set(zmq::sockopt::ipv6, endpoint_.find('[') != std::string::npos);
    // PUSH would queue for a daemon that is not there, and say nothing.
    zmq_socket_monitor(socket_.handle(), "inproc://monitor", ZMQ_EVENT_HANDSHAKE_SUCCEEDED);
    zmq::socket_t monitor{context_, zmq::socket_type::pair};
    monitor.set(zmq::sockopt::rcvtimeo, connect_millis);
    monitor.connect("inproc://monitor");
    socket_.connect(endpoint_);
    zmq::message_t event;
    const bool connected = monitor.recv(event).has_value();
    zmq_socket_monitor(socket_.handle(), nullptr, 0);
    if (!connected)
      throw std::runtime_error("no PULL socket at " + endpoint_ +
                               " let us in; check that recalld runs there, and any CURVE keys");
  }

  void add(std::string_view /*id*/, std::string_view line, std::uint64_t /*number*/) override {
    lines_.append(line) += '\n';
  }

  void flush(const std::string& /*path*/) override {
    if (!lines_.empty() && !socket_.send(zmq::buffer(lines_), zmq::send_flags::none))
      throw std::runtime_error(endpoint_ + " has taken nothing for a minute");
    lines_.clear();
  }

  void finish() override {
    constexpr std::chrono::milliseconds patience{60'000};
    const auto start = std::chrono::steady_clock::now();
    socket_.set(zmq::sockopt::linger, static_cast<int>(patience.count()));
    socket_.close();
    context_.close();
    if (std::chrono::steady_clock::now() - start >= patience)
      throw std::runtime_error(endpoint_ + " did not take the last events");
  }

 private:
  std::string endpoint_;
  zmq::context_t context_;
  zmq::socket_t socket_{context_, zmq::socket_type::push};
  std::string lines_;
};

class HttpDestination final : public Destination {
 public:
  HttpDestination(const Target& target, RejectionTally& rejections) : url_(target.address), rejections_(&rejections) {
    if (url_.ends_with('/')) url_.pop_back();
    if (!url_.ends_with("/api/v1/events")) url_ += "/api/v1/events";
    curl_easy_setopt(curl_.get(), CURLOPT_URL, url_.c_str());
    curl_easy_setopt(curl_.get(), CURLOPT_CONNECTTIMEOUT_MS, long{connect_millis});
    curl_easy_setopt(curl_.get(), CURLOPT_WRITEDATA, &reply_);
    curl_easy_setopt(
        curl_.get(), CURLOPT_WRITEFUNCTION, +[](char* data, std::size_t, std::size_t size, void* reply) {
          static_cast<std::string*>(reply)->append(data, size);
          return size;
        });
    if (target.token_file.empty()) return;
    curl_easy_setopt(curl_.get(), CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl_.get(), CURLOPT_XOAUTH2_BEARER, read_secret(target.token_file).c_str());
  }

  void add(std::string_view /*id*/, std::string_view line, std::uint64_t number) override {
    lines_.append(line) += '\n';
    numbers_.push_back(number);
  }

  void flush(const std::string& path) override {
    if (lines_.empty()) return;
    long status = post();
    for (int tries = 0; status == 503 && tries < 60; ++tries, status = post())
      std::this_thread::sleep_for(std::chrono::seconds{1});
    if (status != 200 && status != 422)
      throw std::runtime_error(url_ + " answered " + std::to_string(status) + ": " + shown(trim(reply_)));
    if (status == 422) note_rejections(path);
    lines_.clear();
    numbers_.clear();
  }

 private:
  long post() {
    reply_.clear();
    curl_easy_setopt(curl_.get(), CURLOPT_POSTFIELDSIZE, static_cast<long>(lines_.size()));
    curl_easy_setopt(curl_.get(), CURLOPT_POSTFIELDS, lines_.data());
    if (const auto error = curl_easy_perform(curl_.get()))
      throw std::runtime_error("cannot post to " + url_ + ": " + curl_easy_strerror(error));
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    return status;
  }

  void note_rejections(const std::string& path) {
    const auto receipt = nlohmann::json::parse(reply_);
    auto unlisted = receipt.at("rejected").get<std::uint64_t>();
    Rejection rejection;
    for (const auto& error : receipt.at("errors")) {
      const auto* reason = std::ranges::find(reason_names, error.at("reason").get<std::string>());
      rejection = {
          reason == reason_names.end() ? Reason::malformed : static_cast<Reason>(reason - reason_names.begin()),
          numbers_.at(error.at("line").get<std::size_t>() - 1), "", error.at("message").get<std::string>()};
      rejections_->add(path, {&rejection, 1});
      rejections_->count(rejection.reason, 1);
      --unlisted;
    }
    // The reply lists only the first, so the rest go under the last cause that it gave.
    rejections_->count(rejection.reason, unlisted);
  }

  std::string url_;
  RejectionTally* rejections_;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  std::string lines_;
  std::vector<std::uint64_t> numbers_;
  std::string reply_;
};

class KafkaDestination final : public Destination {
 public:
  explicit KafkaDestination(const InputConfig& config)
      : client_(RD_KAFKA_PRODUCER, kafka::properties_of(config)), topic_(config.topics.front()) {
    for (int tries = 0; !client_.partition_counts(config.topics); ++tries) {
      if (tries == 3) throw std::runtime_error("no Kafka broker answers at " + config.address);
    }
  }

  void add(std::string_view id, std::string_view line, std::uint64_t /*number*/) override {
    client_.produce(topic_, id, line);
  }
  void flush(const std::string& /*path*/) override { rd_kafka_poll(client_.get(), 0); }

  void finish() override {
    if (const std::string problem = client_.flush(60'000); !problem.empty())
      throw std::runtime_error("not all events reached Kafka: " + problem);
  }

 private:
  kafka::Client client_;
  std::string topic_;
};

}  // namespace

std::unique_ptr<Destination> open_destination(const Target& target, RejectionTally& rejections) {
  const std::string& to = target.address;
  if (to.starts_with("tcp://") || to.starts_with("ipc://")) return std::make_unique<ZmqDestination>(target);
  if (to.starts_with("http://") || to.starts_with("https://"))
    return std::make_unique<HttpDestination>(target, rejections);
  if (const auto parts = split(to, '/'); parts.size() == 4 && parts[0] == "kafka:" && !parts[3].empty()) {
    return std::make_unique<KafkaDestination>(
        InputConfig{.address = parts[2], .topics = {parts[3]}, .properties = target.kafka_properties});
  }
  throw ConfigError("--to: found " + shown(to) +
                    "; expected tcp://HOST:PORT, ipc://PATH, http(s)://HOST:PORT or kafka://BROKERS/TOPIC");
}

}  // namespace recalld
