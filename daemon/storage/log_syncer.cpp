#include "daemon/storage/log_syncer.hpp"

#include "daemon/system/process.hpp"

namespace recalld {
namespace {

constexpr Millis sync_interval = 400;

}  // namespace

LogSyncer::LogSyncer(const StateFolder& folder)
    : folder_(&folder), thread_([this](const std::stop_token& stop) {
        while (sleep_for(sync_interval, stop)) sync();
      }) {}

void LogSyncer::written(const std::shared_ptr<const File>& log) {
  const std::lock_guard lock{mutex_};
  if (unsynced_.empty() || unsynced_.back() != log) unsynced_.push_back(log);
}

void LogSyncer::sync() {
  const std::lock_guard turn{syncing_};
  std::unique_lock lock{mutex_};
  const auto logs = std::exchange(unsynced_, {});
  lock.unlock();
  try {
    for (const auto& log : logs) {
      log->sync();
      if (std::exchange(named_, log->path()) != log->path()) folder_->sync();
    }
  } catch (const std::system_error& error) {
    lock.lock();
    failure_ = error.what();
  }
}

void LogSyncer::forget() {
  const std::scoped_lock lock{syncing_, mutex_};
  unsynced_.clear();
  failure_.clear();
}

std::string LogSyncer::take_failure() {
  const std::lock_guard lock{mutex_};
  return std::exchange(failure_, {});
}

}  // namespace recalld
