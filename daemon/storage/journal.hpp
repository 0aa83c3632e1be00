#pragma once

#include <atomic>

#include "daemon/storage/background_snapshot.hpp"
#include "daemon/storage/disk_room.hpp"
#include "daemon/storage/log_syncer.hpp"
#include "daemon/storage/restore.hpp"
#include "daemon/system/log.hpp"
#include "lib/report/process_sample.hpp"

namespace recalld {

/// Writes each command down before the engine runs it, and keeps the logs short with snapshots.
///
/// Appending is enough to survive kill -9. Snapshots are written in the background where the disk has room for two.
/// Where it has not, or where the logs can no longer be trusted, the next command waits for a compaction.
class Journal {
 public:
  /// Throws StateError or std::system_error, as `restore` does.
  explicit Journal(const std::string& path);

  // For the engine's thread.
  /// The engine that the folder holds, or a new one with `seed`. It comes before all else, and may come again.
  Engine restore(std::uint64_t seed);
  /// `engine` has run all that was appended. False if the disk would not take the command; the log is then as it was.
  [[nodiscard]] bool append(const Command& command, const Engine& engine);
  /// The engine failed on the command that was appended last.
  void set_aside_last(std::string_view failure);
  void snapshot_if_due(const Engine& engine);
  /// Leaves a snapshot and an empty log, if the disk allows. False if some of what was appended may not be on it.
  [[nodiscard]] bool close(const Engine& engine);

  [[nodiscard]] bool writable() const { return writable_; }
  void add_samples(std::vector<ProcessSample>& samples) const;

 private:
  void write_frame();
  void rotate();
  [[nodiscard]] bool is_fit_for(std::size_t bytes);
  /// These throw std::runtime_error.
  void make_fit_for(std::size_t bytes, const Engine& engine);
  void compact(const Engine& engine);
  [[noreturn]] void give_up_compacting(Millis started_at, std::string problem);
  void collect_background();
  void note_snapshot();
  void hold_back(const std::string& problem);
  void report(std::string_view problem);

  StateFolder folder_;
  Quarantine quarantine_{folder_};
  LogSyncer syncer_{folder_};
  std::optional<DiskRoom> room_;

  std::uint64_t log_number_ = 0;
  std::shared_ptr<const File> log_;
  std::size_t log_size_ = 0;
  /// A failed write may have left part of a frame.
  bool torn_ = false;
  std::string frame_;

  std::optional<BackgroundSnapshot> background_;
  bool snapshot_wanted_ = false;
  Millis snapshot_tried_at_ = 0;
  Millis snapshot_allowed_at_ = 0;

  std::optional<Compaction> compaction_;
  /// A sync failed, so only a new snapshot can make the state safe.
  bool unsafe_ = false;
  /// No command can be added to the files until a new snapshot has replaced them.
  bool old_format_ = false;
  /// Why the last compaction did not help, and when the next may be tried.
  std::string compaction_problem_;
  Millis compaction_allowed_at_ = 0;
  Millis failed_at_ = 0;

  std::atomic<bool> writable_ = true;
  std::atomic<std::uint64_t> errors_ = 0;
  std::atomic<std::size_t> log_bytes_ = 0;
  std::atomic<std::size_t> snapshot_bytes_ = 0;
  std::atomic<Instant> snapshot_time_ = 0;
  log::Throttle reports_;
};

}  // namespace recalld
