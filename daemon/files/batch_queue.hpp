#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

#include "lib/event/batch.hpp"

namespace recalld {

/// A short queue between two threads. Either may close it.
class BatchQueue {
 public:
  struct Closed {};

  void push(Batch batch) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return batches_.size() < 16 || closed_; });
    if (closed_) throw Closed{};
    batches_.push_back(std::move(batch));
    changed_.notify_one();
  }

  std::optional<Batch> pop() {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return !batches_.empty() || closed_; });
    if (batches_.empty()) return std::nullopt;
    Batch batch = std::move(batches_.front());
    batches_.pop_front();
    changed_.notify_one();
    return batch;
  }

  /// Closes the queue when it goes out of scope.
  [[nodiscard]] auto closer() {
    const auto close = [](BatchQueue* queue) {
      const std::lock_guard lock{queue->mutex_};
      queue->closed_ = true;
      queue->changed_.notify_all();
    };
    return std::unique_ptr<BatchQueue, decltype(close)>{this, close};
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> batches_;
  bool closed_ = false;
};

}  // namespace recalld
