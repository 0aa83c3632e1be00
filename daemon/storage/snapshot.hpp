#pragma once

// A snapshot's frames are the pieces of a saved engine. The head and each model start a frame of their own, so that one
// can be read, or given up, without the others.

#include <set>

#include "daemon/storage/state_folder.hpp"
#include "lib/engine/engine.hpp"

namespace recalld {

/// Writes a piece to `file` as a frame.
ByteSink frames_to(const File& file);

/// Writes the folder's draft, and the spare copy of its head.
void write_draft(const StateFolder& folder, const Engine& engine, std::uint64_t log);
/// Does nothing if the disk will not take it.
void write_spare_head(const StateFolder& folder, const Engine& engine);

/// Where a model lies in a snapshot.
struct ModelExtent {
  std::string name;
  std::size_t start = 0;
  std::size_t end = 0;
};
/// In order. Models that share a frame with the part before them count as that part.
std::vector<ModelExtent> model_extents(const std::string& path);

struct Snapshot {
  Engine engine;
  /// The log that follows it.
  std::uint64_t log = 0;
};
/// Throws StateError for any damage.
Snapshot read_snapshot(const std::string& path);

/// What could be read of a snapshot that has gaps.
struct Salvage {
  std::optional<std::uint64_t> log;
  /// Nothing if the head is lost.
  std::optional<std::size_t> models_saved;
  std::vector<std::string> models_read;
  /// The places in `models_read` before which something could not be read.
  std::set<std::size_t> gaps;
  /// The end of the last part that was read.
  std::size_t end = 0;
};
/// Replaces `engine` with the head, if that is whole, and gives it the models that are.
Salvage salvage_snapshot(const StateFolder& folder, const std::string& path, Engine& engine);
/// The same for the models alone.
Salvage salvage_models(const StateFolder& folder, const std::string& path, Engine& engine);

}  // namespace recalld
