#pragma once

#include "daemon/storage/frames.hpp"
#include "lib/engine/engine.hpp"

namespace recalld {

/// The files of one daemon's state: a snapshot, and the numbered logs of the commands since.
class StateFolder {
 public:
  struct Restored {
    Engine engine;
    /// The last log, and the bytes of all of them.
    std::uint64_t log = 0;
    std::size_t log_bytes = 0;
  };

  /// Creates the folder if need be, and locks it. Throws StateError or std::system_error, as all here do.
  explicit StateFolder(std::string path);

  /// Reads the state, or starts one with `seed`. A torn tail is cut off; other damage changes nothing.
  [[nodiscard]] Restored restore(std::uint64_t seed) const;

  [[nodiscard]] File start_log(const Heading& heading) const;
  [[nodiscard]] File open_log(std::uint64_t number) const;

  // A snapshot is written aside, and then replaces the old one and the logs before `log`.
  [[nodiscard]] File start_snapshot() const;
  static void write_snapshot(const File& file, const Engine& engine, std::uint64_t log);
  void finish_snapshot(std::uint64_t log) const;
  void abandon_snapshot() const;
  [[nodiscard]] std::size_t snapshot_size() const;

  void sync() const { folder_.sync(); }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  [[nodiscard]] std::string log_path(std::uint64_t number) const;
  [[nodiscard]] std::vector<std::uint64_t> logs() const;
  [[nodiscard]] Restored read_snapshot() const;
  void replay_logs(Restored& restored) const;

  std::string path_;
  File folder_;
};

}  // namespace recalld
