#include "daemon/storage/journal.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "daemon/system/process.hpp"

namespace recalld {
namespace {

constexpr std::chrono::milliseconds sync_interval{400};
constexpr std::chrono::milliseconds writer_poll_interval{20};
/// A log this long is folded into a snapshot once a minute, so that a quiet daemon's folder stays small too.
constexpr std::size_t quiet_log_size = 256 << 10;
/// At full speed the log reaches its limit several times a second, and each fork makes ingest copy its pages.
constexpr Millis burst = 5 * second;
constexpr std::size_t burst_factor = 3;

[[noreturn]] void write_snapshot_and_exit(const File& file, const Engine& engine, std::uint64_t log, pid_t parent) {
  sigset_t all;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(ECANCELED);
  // Sockets and the lock must close when the daemon closes them.
  const auto kept = static_cast<unsigned>(file.descriptor());
  ::close_range(0, kept - 1, 0);
  ::close_range(kept + 1, ~0U, 0);
  try {
    StateFolder::write_snapshot(file, engine, log);
    ::_exit(0);
  } catch (const std::system_error& error) {
    ::_exit(error.code().value());
  } catch (...) {
    ::_exit(ENOMEM);
  }
}

}  // namespace

Journal::Journal(StateFolder folder, const StateFolder::Restored& restored)
    : folder_(std::move(folder)),
      log_number_(restored.log),
      log_(std::make_shared<File>(folder_.open_log(restored.log))),
      log_size_(log_->size()),
      snapshot_tried_at_(steady_time()),
      log_bytes_(restored.log_bytes),
      snapshot_bytes_(folder_.snapshot_size()),
      snapshot_time_(0),
      syncer_([this] { keep_synced(); }) {}

Journal::~Journal() { stop_syncing(); }

void Journal::report(std::string_view problem) {
  ++errors_;
  if (reports_.allows()) log::error(problem);
}

bool Journal::append(const Command& command) {
  begin_frame(frame_);
  command.encode(frame_);
  seal_frame(frame_);
  try {
    if (torn_) log_->truncate(log_size_);
    torn_ = true;
    log_->write(frame_);
    torn_ = false;
  } catch (const std::system_error& error) {
    report(std::string{error.what()} + "; events are held back until it can be written");
    writable_ = false;
    failed_at_ = steady_time();
    return false;
  }
  log_size_ += frame_.size();
  log_bytes_ += frame_.size();
  // A tick that is lost only makes waits a moment longer, so an idle daemon need not touch the disk.
  const bool tick = command.kind == Command::Kind::tick;
  if (!tick) dirty_ = true;
  if (!writable_ && (!tick || steady_time() - failed_at_ > 5 * second)) {
    writable_ = true;
    log::info("the state can be written again");
  }
  return true;
}

void Journal::rotate() {
  if (torn_) log_->truncate(log_size_);
  torn_ = false;
  auto next = std::make_shared<const File>(folder_.start_log({log_number_ + 1, log_size_}));
  ++log_number_;
  log_size_ = next->size();
  log_bytes_ += log_size_;
  const std::lock_guard lock{mutex_};
  retired_logs_.push_back(std::exchange(log_, std::move(next)));
}

void Journal::fork_snapshot(const Engine& engine) {
  const File file = folder_.start_snapshot();
  rotate();
  const pid_t parent = ::getpid();
  const pid_t writer = ::fork();
  if (writer == 0) write_snapshot_and_exit(file, engine, log_number_, parent);
  if (writer < 0) throw std::system_error(errno, std::generic_category(), "cannot fork");
  const std::lock_guard lock{mutex_};
  snapshot_ = {writer, log_number_, log_bytes_ - log_size_};
  wake_.notify_one();
}

void Journal::snapshot_if_due(const Engine& engine) {
  const Millis since = steady_time() - snapshot_tried_at_;
  const std::size_t limit = engine.settings().limits.log_size;
  const std::size_t enough =
      since > minute ? std::min(limit, quiet_log_size) : limit * (since < burst ? burst_factor : 1);
  if (log_bytes_ < std::max<std::size_t>(enough, snapshot_bytes_)) return;
  if (snapshot_failed_ && since < 10 * second) return;
  if (const std::lock_guard lock{mutex_}; snapshot_) return;
  snapshot_tried_at_ += since;
  try {
    fork_snapshot(engine);
  } catch (const std::system_error& error) {
    snapshot_failed_ = true;
    report(std::string{"no snapshot was taken: "} + error.what());
  }
}

void Journal::finish_snapshot(const Snapshot& snapshot) {
  folder_.finish_snapshot(snapshot.log);
  log_bytes_ -= snapshot.replaced_bytes;
  snapshot_bytes_ = folder_.snapshot_size();
  snapshot_time_ = wall_time();
  snapshot_failed_ = false;
}

void Journal::keep_synced() {
  Millis synced_at = 0;
  for (bool stopping = false; !stopping;) {
    std::unique_lock lock{mutex_};
    if (!stopping_) wake_.wait_for(lock, snapshot_ ? writer_poll_interval : sync_interval);
    stopping = stopping_;
    const auto snapshot = snapshot_;
    const auto retired = std::exchange(retired_logs_, {});
    const auto log = log_;
    lock.unlock();

    int status = 0;
    if (snapshot && stopping) ::kill(snapshot->writer, SIGKILL);
    const bool written = snapshot && ::waitpid(snapshot->writer, &status, stopping ? 0 : WNOHANG) != 0;
    try {
      for (const auto& old : retired) old->sync();
      if (!retired.empty()) folder_.sync();
      if ((stopping || steady_time() - synced_at >= sync_interval.count()) && dirty_.exchange(false)) {
        synced_at = steady_time();
        log->sync();
      }
      if (written && status == 0) finish_snapshot(*snapshot);
      if (written && status != 0 && !stopping) {
        throw std::system_error(WIFEXITED(status) ? WEXITSTATUS(status) : EINTR, std::generic_category(),
                                "cannot write a snapshot in " + folder_.path());
      }
    } catch (const std::system_error& error) {
      snapshot_failed_ = snapshot_failed_ || written;
      report(error.what());
    }
    if (!written) continue;
    folder_.abandon_snapshot();
    lock.lock();
    snapshot_.reset();
  }
}

void Journal::stop_syncing() {
  if (!syncer_.joinable()) return;
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
    wake_.notify_one();
  }
  syncer_.join();
}

void Journal::close(const Engine& engine) {
  stop_syncing();
  try {
    const File file = folder_.start_snapshot();
    rotate();
    StateFolder::write_snapshot(file, engine, log_number_);
    folder_.finish_snapshot(log_number_);
  } catch (const std::system_error& error) {
    folder_.abandon_snapshot();
    log::warning(std::string{error.what()} + "; the logs still hold all state");
  }
}

void Journal::add_samples(std::vector<ProcessSample>& samples) const {
  samples.insert(
      samples.end(),
      {
          {"recalld_state_writable", "0 while the state cannot be written, and events are held back.",
           writable_ ? 1.0 : 0.0},
          {"recalld_state_errors_total", "Failed writes, syncs and snapshots.", static_cast<double>(errors_)},
          {"recalld_state_bytes", "Size of the snapshot and logs.", static_cast<double>(log_bytes_ + snapshot_bytes_)},
      });
  if (snapshot_time_ == 0) return;
  samples.push_back({"recalld_state_last_snapshot_timestamp_seconds", "When this process last finished a snapshot.",
                     to_seconds(snapshot_time_)});
}

}  // namespace recalld
