#pragma once

#include "daemon/storage/quarantine.hpp"
#include "lib/engine/engine.hpp"

namespace recalld {

/// Runs logged commands again, without meeting the same end twice.
///
/// A command that kills the daemon is the last in its log, or the one that a start was running, which a file notes.
/// Either may be innocent, since `kill -9` leaves the same traces, so it is tried in a child process first.
class Replayer {
 public:
  /// A command threw halfway, and is now set aside. The engine is spoilt: start over.
  struct Spoilt {};

  Replayer(const StateFolder& folder, Quarantine& quarantine);
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;
  ~Replayer();

  void run(Engine& engine, LogPlace place, StateFormat format, std::string_view payload, bool is_last);
  /// How many commands it left out.
  [[nodiscard]] std::size_t skipped() const { return skipped_; }

 private:
  Quarantine* quarantine_;
  bool any_set_aside_;
  std::string note_path_;
  /// Not open if the disk is too full for it.
  File note_;
  LogPlace suspect_;
  std::size_t skipped_ = 0;
};

/// Calls `attempt` with a fresh Replayer until no command spoils it.
template <class Attempt>
auto until_unspoilt(const StateFolder& folder, Quarantine& quarantine, const Attempt& attempt) {
  while (true) {
    try {
      Replayer replayer{folder, quarantine};
      return attempt(replayer);
    } catch (const Replayer::Spoilt&) {  // NOLINT(bugprone-empty-catch): the next attempt skips that command
    }
  }
}

}  // namespace recalld
