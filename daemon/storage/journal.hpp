#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "daemon/storage/state_folder.hpp"
#include "daemon/system/log.hpp"
#include "lib/report/process_sample.hpp"

namespace recalld {

/// Writes each command down before the engine runs it, and keeps the logs short with snapshots.
///
/// The engine's thread only appends, which is enough to survive kill -9. A thread of its own syncs. A snapshot is
/// written by a forked child from its copy-on-write image of the engine, so ingest goes on.
class Journal {
 public:
  Journal(StateFolder folder, const StateFolder::Restored& restored);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  // For the engine's thread.
  /// False if the disk would not take it; the log is then as it was.
  [[nodiscard]] bool append(const Command& command);
  void snapshot_if_due(const Engine& engine);
  /// Leaves a snapshot and an empty log, if the disk allows.
  void close(const Engine& engine);

  [[nodiscard]] bool writable() const { return writable_; }
  void add_samples(std::vector<ProcessSample>& samples) const;

 private:
  struct Snapshot {
    pid_t writer = 0;
    std::uint64_t log = 0;
    std::size_t replaced_bytes = 0;
  };

  void rotate();
  void fork_snapshot(const Engine& engine);
  void finish_snapshot(const Snapshot& snapshot);
  void keep_synced();
  void stop_syncing();
  void report(std::string_view problem);

  StateFolder folder_;
  std::uint64_t log_number_;
  std::shared_ptr<const File> log_;
  std::size_t log_size_;
  /// A failed write may have left part of a frame.
  bool torn_ = false;
  std::string frame_;
  Millis snapshot_tried_at_;
  Millis failed_at_ = 0;

  std::atomic<bool> writable_ = true;
  std::atomic<bool> dirty_ = false;
  std::atomic<bool> snapshot_failed_ = false;
  std::atomic<std::uint64_t> errors_ = 0;
  std::atomic<std::size_t> log_bytes_;
  std::atomic<std::size_t> snapshot_bytes_;
  std::atomic<Instant> snapshot_time_;
  log::Throttle reports_;

  /// Guards what follows, and changes to `log_`.
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::shared_ptr<const File>> retired_logs_;
  std::optional<Snapshot> snapshot_;
  bool stopping_ = false;
  std::thread syncer_;
};

}  // namespace recalld
