#pragma once

#include "daemon/storage/snapshot.hpp"

namespace recalld {

/// Writes a snapshot where the disk may have no room for two.
///
/// It writes a model at a time. When the disk fills, it syncs those that are whole, and frees their places in the old
/// snapshot. Each model is thus always on the disk: in the new snapshot, or in the old one with the logs. The engine
/// must take no event until it is done, since all models are to be of one moment.
class Compaction {
 public:
  /// `log` is the log that will follow it.
  Compaction(const StateFolder& folder, std::uint64_t log) : folder_(&folder), log_(log) {}
  /// Takes up the folder's partial snapshot. `engine` has what the old snapshot and the logs give, and gets the
  /// models that had moved.
  static Compaction resume(const StateFolder& folder, Engine& engine);

  /// Writes what is left and calls `start_log`, then replaces the old snapshot and logs. It can be tried again after
  /// a std::system_error.
  void run(const Engine& engine, const std::function<void()>& start_log);

  [[nodiscard]] std::uint64_t log() const { return log_; }
  /// It has taken room from the old snapshot, so it cannot be given up.
  [[nodiscard]] bool committed() const { return committed_; }

 private:
  [[nodiscard]] std::string path() const { return committed_ ? folder_->partial_path() : folder_->draft_path(); }
  void write_models(const Engine& engine, const std::function<void()>& start_log);
  /// Runs `write`, and if the disk is full, once more after making room.
  void with_room(const std::function<void()>& write);
  /// False if there is nothing more to free.
  bool free_superseded();

  const StateFolder* folder_;
  std::uint64_t log_;
  File file_;
  bool committed_ = false;
  /// The models up to this one are whole in the file, in its first `size_` bytes.
  std::optional<std::string> last_model_;
  std::size_t size_ = 0;
  /// The old snapshot's models that still take room.
  std::vector<ModelExtent> old_models_;
  /// How far the file is known to be on the disk.
  std::optional<std::string> synced_model_;
  std::size_t synced_size_ = 0;
};

}  // namespace recalld
