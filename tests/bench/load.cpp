// The benchmark's sender, the bare receive loops that recalld is held against, and a mock Kafka cluster.

#include <fcntl.h>
#include <fmt/core.h>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <cstring>
#include <functional>
#include <iostream>
#include <zmq.hpp>

#include "daemon/kafka/client.hpp"
#include "daemon/system/file.hpp"
#include "daemon/system/process.hpp"
#include "lib/base/text.hpp"

namespace recalld {
namespace {

using Words = std::vector<std::string>;

void send_file(const Words& words, bool publish) {
  const File file{words.at(3), O_RDONLY};
  std::string text(file.size(), '\0');
  file.read(text.data(), text.size());
  const std::size_t lines_per_frame = std::stoul(words.at(4));
  std::vector<std::string_view> frames;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    for (std::size_t lines = 0; lines < lines_per_frame && end < text.size(); ++lines)
      end = std::min(text.find('\n', end), text.size() - 1) + 1;
    frames.push_back(std::string_view{text}.substr(start, end - start));
  }
  zmq::context_t context;
  zmq::socket_t socket{context, publish ? zmq::socket_type::xpub : zmq::socket_type::push};
  if (publish) socket.set(zmq::sockopt::xpub_nodrop, true);
  publish ? socket.bind(words.at(2)) : socket.connect(words.at(2));
  print("ready\n");
  std::cin.get();
  if (zmq::message_t subscription; publish) std::ignore = socket.recv(subscription);
  for (const auto frame : frames) socket.send(zmq::buffer(frame), zmq::send_flags::none);
}

void receive(const Words& words) {
  zmq::context_t context;
  zmq::socket_t socket{context, zmq::socket_type::pull};
  socket.bind(words.at(2));
  print("ready\n");
  zmq::message_t frame;
  for (auto left = std::stol(words.at(3)); left > 0 && socket.recv(frame);) {
    const std::string_view text = frame.to_string_view();
    for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) --left;
  }
}

void kafka_broker(const Words& words) {
  const kafka::Client host{RD_KAFKA_PRODUCER, {}};
  const std::unique_ptr<rd_kafka_mock_cluster_t, kafka::Destroyer<rd_kafka_mock_cluster_destroy>> cluster{
      rd_kafka_mock_cluster_new(host.get(), 1)};
  for (const auto& topic : std::span{words}.subspan(3)) {
    const auto parts = split(topic, ':');
    rd_kafka_mock_topic_create(cluster.get(), parts.front().c_str(),
                               std::stoi(parts.size() > 1 ? parts.back() : words.at(2)), 1);
  }
  print(fmt::format("{}\n", rd_kafka_mock_cluster_bootstraps(cluster.get())));
  for (std::string line; std::getline(std::cin, line); print("ok\n")) {
    if (const auto parts = split(line, ' '); parts.front() == "leader") {
      rd_kafka_mock_partition_set_leader(cluster.get(), parts.at(1).c_str(), std::stoi(parts.at(2)),
                                         std::stoi(parts.at(3)));
    } else {
      (line == "down" ? rd_kafka_mock_broker_set_down : rd_kafka_mock_broker_set_up)(cluster.get(), 1);
    }
  }
}

void kafka_consume(const Words& words) {
  kafka::Client client{RD_KAFKA_CONSUMER, {{"bootstrap.servers", words.at(2)}}};
  const std::string& topic = words.at(3);
  const auto counts = client.partition_counts({topic});
  if (!counts) throw std::runtime_error("no broker answers");
  const auto partitions = kafka::make_partitions();
  for (int number = 0; number < counts->at(topic); ++number) {
    rd_kafka_topic_partition_list_add(partitions.get(), topic.c_str(), number)->offset = RD_KAFKA_OFFSET_BEGINNING;
  }
  client.assign(partitions);
  const long wanted = std::stol(words.at(4));
  Millis start = 0;
  for (long records = 0; records < wanted;) {
    const auto message = client.poll(10'000);
    if (!message) throw std::runtime_error("the topic has too few records");
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR && records++ == 0) start = steady_time();
  }
  print(fmt::format("{} {}\n", wanted, to_seconds(steady_time() - start)));
}

}  // namespace
}  // namespace recalld

int main(int argc, char** argv) {
  using namespace recalld;
  try {
    const Words words{argv, argv + argc};
    const std::map<std::string, std::function<void(const Words&)>> commands{
        {"push", [](const Words& all) { send_file(all, false); }},
        {"publish", [](const Words& all) { send_file(all, true); }},
        {"receive", receive},
        {"kafka-broker", kafka_broker},
        {"kafka-consume", kafka_consume}};
    if (words.size() < 4 || !commands.contains(words[1])) {
      throw std::runtime_error(
          "usage: push|publish ENDPOINT FILE LINES_PER_FRAME, receive ENDPOINT LINES, kafka-broker PARTITIONS "
          "TOPIC..., or kafka-consume BROKERS TOPIC RECORDS");
    }
    commands.at(words[1])(words);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "recalld_load: " << error.what() << '\n';
    return 1;
  }
}
