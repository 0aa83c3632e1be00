#pragma once

#include <mutex>
#include <thread>
#include <vector>

#include "daemon/kafka/client.hpp"

namespace recalld::kafka {

/// Keeps asking the partitions' leaders where they end, from a thread of its own.
///
/// The ends that librdkafka keeps go stale without notice when a leader is away, and lie past any open transaction.
/// A leader's answer is fresh, and stops where the reader must.
class EndWatch {
 public:
  struct Answer {
    /// On the steady clock.
    Millis asked_at = 0;
    /// In the order of the partitions.
    std::vector<std::int64_t> ends;
  };
  struct Status {
    /// The latest, if there has been one.
    std::shared_ptr<const Answer> answer;
    /// Why the latest question got none; else empty.
    std::string problem;
    std::optional<Millis> failed_at;
  };

  EndWatch(const Client& client, Partitions partitions);

  [[nodiscard]] Status status() const;
  /// An answer is overdue once the last was asked for this long ago.
  [[nodiscard]] Millis patience() const;

 private:
  void ask();

  const Client* client_;
  Partitions partitions_;
  Millis timeout_;
  mutable std::mutex mutex_;
  Status status_;
  std::jthread thread_;
};

}  // namespace recalld::kafka
