#include "daemon/kafka/end_watch.hpp"

#include <span>

#include "daemon/system/process.hpp"
#include "lib/base/text.hpp"

namespace recalld::kafka {
namespace {

constexpr Millis interval = 400;

/// A question waits behind a fetch on the same connection.
Millis timeout_of(const Client& client) {
  std::array<char, 32> text{};
  std::size_t size = text.size();
  rd_kafka_conf_get(rd_kafka_conf(client.get()), "fetch.wait.max.ms", text.data(), &size);
  return (2 * second) + (2 * parse_number<Millis>(text.data()).value_or(0));
}

}  // namespace

EndWatch::EndWatch(const Client& client, Partitions partitions)
    : client_(&client),
      partitions_(std::move(partitions)),
      timeout_(timeout_of(client)),
      thread_([this](const std::stop_token& stop) {
        do {
          ask();
        } while (sleep_for(interval, stop));
      }) {}

Millis EndWatch::patience() const { return timeout_; }

void EndWatch::ask() {
  const std::span partitions{partitions_->elems, static_cast<std::size_t>(partitions_->cnt)};
  for (auto& partition : partitions) {
    partition.offset = RD_KAFKA_OFFSET_END;
    partition.err = RD_KAFKA_RESP_ERR_NO_ERROR;
  }
  auto answer = std::make_shared<Answer>(Answer{steady_time()});
  auto error = rd_kafka_offsets_for_times(client_->get(), partitions_.get(), static_cast<int>(timeout_));
  std::string where;
  for (const auto& partition : partitions) {
    answer->ends.push_back(partition.offset);
    if (partition.err == RD_KAFKA_RESP_ERR_NO_ERROR || !where.empty()) continue;
    error = partition.err;
    where = "topic " + shown(partition.topic) + ", partition " + std::to_string(partition.partition) + ": ";
  }
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR && std::ranges::min(answer->ends) < 0)
    error = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
  const std::lock_guard lock{mutex_};
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
    status_.answer = std::move(answer);
    status_.problem.clear();
  } else {
    status_.problem = where + rd_kafka_err2str(error);
    status_.failed_at = steady_time();
  }
}

EndWatch::Status EndWatch::status() const {
  const std::lock_guard lock{mutex_};
  return status_;
}

}  // namespace recalld::kafka
