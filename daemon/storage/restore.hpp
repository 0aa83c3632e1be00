#pragma once

#include "daemon/storage/compaction.hpp"
#include "daemon/storage/quarantine.hpp"

namespace recalld {

struct Restored {
  Engine engine;
  /// The last log, and the bytes of all of them.
  std::uint64_t log = 0;
  std::size_t log_bytes = 0;
  /// The logs hold a command that is set aside, so the sooner a snapshot replaces them, the better.
  bool skipped_commands = false;
  /// A crash or a power cut had torn the end of the logs.
  bool dropped_tail = false;
  /// Some file is of an earlier format, so no command may follow until a new snapshot has replaced them.
  bool old_format = false;
  /// One that was under way.
  std::optional<Compaction> compaction;
};

/// Reads the folder's state, or starts one with `seed`. What a crash or a power cut tore off the end is dropped. Other
/// damage throws StateError, and changes nothing.
Restored restore(const StateFolder& folder, Quarantine& quarantine, std::uint64_t seed);

}  // namespace recalld
