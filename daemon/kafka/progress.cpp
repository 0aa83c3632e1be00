#include "daemon/kafka/progress.hpp"

#include "daemon/system/process.hpp"

namespace recalld::kafka {
namespace {

constexpr Millis commit_interval = 2 * second;
/// After an outage, producers need a moment to send what they have held.
constexpr Millis outage_grace = 4 * second;

}  // namespace

void Progress::watch() {
  start_over();
  const std::lock_guard lock{mutex_};
  ends_.emplace(*client_, assignment_->offsets());
  if (!counted_) counted_ = committed_ = assignment_->offsets();
}

void Progress::start_over() {
  goal_.reset();
  caught_up_at_.reset();
}

bool Progress::is_behind() {
  if (!ends_) return true;
  const EndWatch::Status status = ends_->status();
  if (!status.problem.empty() && warnings_.allows())
    log::warning("Kafka: not every partition's leader answers, so no wait runs: " + status.problem);
  for (const auto& answer : {goal_, status.answer}) {
    if (answer && assignment_->has_read(answer->ends)) caught_up_at_ = answer->asked_at;
  }
  if (!goal_ || assignment_->has_read(goal_->ends)) goal_ = status.answer;
  const Millis now = steady_time();
  return !caught_up_at_ || now - *caught_up_at_ > ends_->patience() ||
         (status.failed_at && now - *status.failed_at < outage_grace);
}

void Progress::commit_if_due() {
  const std::lock_guard lock{mutex_};
  if (counted_ == committed_ || steady_time() - committed_at_ < commit_interval) return;
  committed_ = counted_;
  committed_at_ = steady_time();
  rd_kafka_commit(client_->get(), committed_.get(), 1);
}

void Progress::note_counted(Offsets offsets) {
  const std::lock_guard lock{mutex_};
  counted_ = std::move(offsets);
}

bool Progress::is_up() const {
  const std::lock_guard lock{mutex_};
  const auto status = ends_ ? ends_->status() : EndWatch::Status{};
  return status.answer && status.problem.empty();
}

void Progress::add_lags(std::vector<ProcessSample>& samples) const {
  const std::lock_guard lock{mutex_};
  const auto answer = ends_ ? ends_->status().answer : nullptr;
  // They differ for a moment after partitions are added.
  if (!answer || std::ssize(answer->ends) != counted_->cnt) return;
  for (std::size_t index = 0; index < answer->ends.size(); ++index) {
    const rd_kafka_topic_partition_t& partition = counted_->elems[index];
    std::int64_t low = 0;
    std::int64_t high = 0;
    rd_kafka_get_watermark_offsets(client_->get(), partition.topic, partition.partition, &low, &high);
    const std::int64_t lag = answer->ends[index] - std::max({partition.offset, low, std::int64_t{0}});
    samples.push_back({"recalld_kafka_lag_records",
                       "Records of a partition that are yet to be counted.",
                       static_cast<double>(std::max<std::int64_t>(lag, 0)),
                       {{"topic", partition.topic}, {"partition", std::to_string(partition.partition)}}});
  }
}

}  // namespace recalld::kafka
