#pragma once

#include "daemon/kafka/assignment.hpp"
#include "daemon/kafka/end_watch.hpp"
#include "lib/report/process_sample.hpp"

namespace recalld::kafka {

/// How far an input is from its partitions' ends, and how far the engine is, which has stopped while the disk is full.
class Progress {
 public:
  using Offsets = std::shared_ptr<const rd_kafka_topic_partition_list_t>;

  Progress(const Client& client, const Assignment& assignment) : client_(&client), assignment_(&assignment) {}

  // For the input's thread.
  /// The assignment has new partitions.
  void watch();
  /// Some position has jumped.
  void start_over();
  /// It has caught up as of some moment once it has read to where every partition ended then.
  [[nodiscard]] bool is_behind();
  /// Commits what the engine has counted, now and then. That is for lag tools alone.
  void commit_if_due();

  // For any thread.
  /// The engine has the records before these offsets.
  void note_counted(Offsets offsets);
  /// Whether every partition's leader answers.
  [[nodiscard]] bool is_up() const;
  void add_lags(std::vector<ProcessSample>& samples) const;

 private:
  const Client* client_;
  const Assignment* assignment_;
  /// The oldest answer that has not been read up to.
  std::shared_ptr<const EndWatch::Answer> goal_;
  std::optional<Millis> caught_up_at_;
  Offsets committed_;
  Millis committed_at_ = 0;
  log::Throttle warnings_;

  /// Guards `counted_`, and changes to `ends_`.
  mutable std::mutex mutex_;
  std::optional<EndWatch> ends_;
  Offsets counted_;
};

}  // namespace recalld::kafka
