#pragma once

// Shards' summaries on their way through a compacted topic.

#include "daemon/kafka/client.hpp"
#include "daemon/pipeline/input.hpp"
#include "lib/fleet/fleet.hpp"

namespace recalld::kafka {

/// Publishes a shard's summary every few seconds, from a thread of its own.
class SummaryPublisher {
 public:
  SummaryPublisher(const InputConfig& config, int shard, Pipeline& pipeline);
  SummaryPublisher(const SummaryPublisher&) = delete;
  SummaryPublisher& operator=(const SummaryPublisher&) = delete;
  ~SummaryPublisher();

 private:
  void publish();

  Client client_;
  std::string topic_;
  int shard_;
  int shards_;
  Pipeline* pipeline_;
  std::jthread thread_;
};

/// The input of a merger: it reads every shard's summaries, and stands in for the engine when figures are asked for.
class SummaryInput final : public Input {
 public:
  SummaryInput(const InputConfig& config, const std::shared_ptr<const Settings>& settings, Pipeline& pipeline);

  [[nodiscard]] bool ready() const override { return ready_; }
  void add_samples(std::vector<ProcessSample>& samples) const override;
  [[nodiscard]] View view(const std::optional<std::string>& model) const;
  bool accept(const std::string& model, const std::optional<std::string>& version);

 private:
  void run() override;
  void collect(const rd_kafka_message_t& message);
  void merge();
  void save();

  Client client_;
  std::atomic<bool> ready_ = false;
  /// By shard and index, the latest piece with its header: what compaction would leave.
  std::map<std::uint32_t, std::map<std::uint32_t, std::string>> pieces_;
  /// By shard, whole summaries that are yet to be merged.
  std::map<std::uint32_t, std::string> summaries_;
  mutable std::mutex mutex_;
  Fleet fleet_;
};

/// Whether the input's brokers answer, as a sample.
ProcessSample up_sample(bool up, const std::string& brokers);

}  // namespace recalld::kafka
