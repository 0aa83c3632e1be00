#pragma once

#include <future>

#include "daemon/storage/snapshot.hpp"
#include "daemon/system/child.hpp"

namespace recalld {

/// A snapshot that a forked child writes from its copy-on-write image of the engine, so that ingest goes on.
class BackgroundSnapshot {
 public:
  /// `draft` is the folder's, and the log `log` has been started. Throws std::system_error.
  BackgroundSnapshot(const StateFolder& folder, const File& draft, const Engine& engine, std::uint64_t log)
      : writer_(draft.descriptor(),
                [&] {
                  engine.save(frames_to(draft));
                  draft.sync();
                }),
        result_(std::async(std::launch::async, [this, &folder, log] { return finish(folder, log); })) {}
  BackgroundSnapshot(const BackgroundSnapshot&) = delete;
  BackgroundSnapshot& operator=(const BackgroundSnapshot&) = delete;
  /// Gives it up, unless it is written already.
  ~BackgroundSnapshot() { writer_.kill(); }

  [[nodiscard]] bool ended() const { return result_.wait_for(std::chrono::seconds{0}) == std::future_status::ready; }
  /// Waits for the end. Returns what went wrong, or nothing if it has replaced the old snapshot and logs.
  std::string wait() { return result_.get(); }

 private:
  [[nodiscard]] std::string finish(const StateFolder& folder, std::uint64_t log) const {
    std::string problem = writer_.wait();
    try {
      if (problem.empty()) folder.finish_snapshot(folder.draft_path(), log);
    } catch (const std::system_error& error) {
      problem = error.what();
    }
    folder.abandon_snapshot();
    return problem;
  }

  Child writer_;
  std::future<std::string> result_;
};

}  // namespace recalld
