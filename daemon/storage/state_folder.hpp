#pragma once

#include <vector>

#include "daemon/storage/frames.hpp"

namespace recalld {

/// The files of one daemon's state: a snapshot, and the numbered logs of the commands since.
class StateFolder {
 public:
  /// Creates the folder if need be, and locks it. Throws StateError or std::system_error, as all here do.
  explicit StateFolder(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string snapshot_path() const { return path_ + "/snapshot"; }
  /// The next snapshot, which counts for nothing until it is finished.
  [[nodiscard]] std::string draft_path() const { return path_ + "/snapshot.tmp"; }
  /// The next snapshot once it has taken room from the old one. From then on, both are needed.
  [[nodiscard]] std::string partial_path() const { return path_ + "/snapshot.part"; }
  /// A copy of the snapshot's head. Only a repair reads it, because little can be saved without the settings and seed.
  [[nodiscard]] std::string spare_head_path() const { return path_ + "/spare-head"; }
  [[nodiscard]] std::string log_path(std::uint64_t number) const;
  /// In order.
  [[nodiscard]] std::vector<std::uint64_t> logs() const;

  /// The format of one of its files. If that file's mark is damaged, it is that of the others.
  [[nodiscard]] StateFormat format_of(const std::string& path) const;

  [[nodiscard]] File start_log(const Heading& heading) const;
  [[nodiscard]] File open_log(std::uint64_t number) const;

  /// An empty draft of the snapshot that the log `log` will follow.
  [[nodiscard]] File start_snapshot(std::uint64_t log) const;
  /// Puts the synced file at `path` in place of the old snapshot and the logs before `log`.
  void finish_snapshot(const std::string& path, std::uint64_t log) const;
  void abandon_snapshot() const;
  void remove_logs_before(std::uint64_t log) const;

  void sync() const { folder_.sync(); }
  [[nodiscard]] std::size_t free_space() const { return folder_.free_space(); }

 private:
  std::string path_;
  File folder_;
};

}  // namespace recalld
