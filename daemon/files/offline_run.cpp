#include "daemon/files/offline_run.hpp"

#include <condition_variable>
#include <future>

#include "daemon/system/process.hpp"
#include "lib/event/batch_builder.hpp"

namespace recalld {
namespace {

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

}  // namespace

OfflineRun::OfflineRun(const std::vector<std::string>& paths, const Mapping& mapping, const Settings& settings,
                       Offline offline) {
  Engine engine{random_seed(), std::move(offline)};
  const Clock clock{wall_time()};
  const auto shared = std::make_shared<const Settings>(settings);
  engine.run({.kind = Command::Kind::configure, .clock = clock, .settings = shared});

  BatchBuilder builder{mapping, shared, engine.seed(), ""};
  EventFiles files{paths, builder.layout(), settings.limits};
  BatchQueue queue;
  auto reading = std::async(std::launch::async, [&] {
    const auto closer = queue.closer();
    files.read(builder, [&](const std::string& path) {
      Batch batch = builder.take();
      batch.origin = path;
      queue.push(std::move(batch));
    });
  });
  const auto closer = queue.closer();
  while (auto batch = queue.pop()) {
    const Command command{Command::Kind::events, clock, std::move(*batch)};
    rejections.add(command.batch.origin, engine.run(command).rejections);
  }
  reading.get();

  engine.finish();
  view = engine.view();
  for (const auto& [key, rows] : view.rejected) rejections.count(key.second, rows);
  hints = engine.hints();
  missing_columns = files.missing_columns();
}

}  // namespace recalld
