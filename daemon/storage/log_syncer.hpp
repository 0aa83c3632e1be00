#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "daemon/storage/state_folder.hpp"

namespace recalld {

/// Syncs the logs from a thread of its own, so that the engine's thread only appends.
class LogSyncer {
 public:
  explicit LogSyncer(const StateFolder& folder);

  /// `log` has something new.
  void written(const std::shared_ptr<const File>& log);
  /// Syncs what has been written, now.
  void sync();
  /// A snapshot has replaced the logs so far. They are closed, which gives their room back.
  void forget();
  /// Why a sync failed, once; else nothing. The kernel may then have dropped what it could not write, and a later sync
  /// that succeeds says nothing of that.
  std::string take_failure();

 private:
  const StateFolder* folder_;
  /// Held through a sync, so that logs reach the disk in order.
  std::mutex syncing_;
  /// The log whose name the folder has been synced with.
  std::string named_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const File>> unsynced_;
  std::string failure_;
  std::jthread thread_;
};

}  // namespace recalld
