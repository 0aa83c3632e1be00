#include "daemon/storage/journal.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "daemon/system/process.hpp"

namespace recalld {
namespace {

/// A log this long is folded into a snapshot once a minute, so that a quiet daemon's folder stays small too.
constexpr std::size_t quiet_log_size = 256 << 10;
/// At full speed the log reaches its limit several times a second, and each fork makes ingest copy its pages.
constexpr Millis burst = 5 * second;
constexpr std::size_t burst_factor = 3;
constexpr Millis snapshot_retry = 10 * second;
/// Scrapes wait for a compaction, so those that do not help get only one part of the time in so many.
constexpr Millis compaction_rest_factor = 10;

constexpr const char* remedy = ". Free some space, or enlarge the volume";

std::size_t size_or_zero(const std::string& path) {
  std::error_code absent;
  const auto size = std::filesystem::file_size(path, absent);
  return absent ? 0 : size;
}

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

Journal::Journal(const std::string& path) : folder_(path) {}

Engine Journal::restore(std::uint64_t seed) {
  background_.reset();
  Restored restored = recalld::restore(folder_, quarantine_, seed);
  log_number_ = restored.log;
  log_ = std::make_shared<const File>(folder_.open_log(log_number_));
  log_size_ = log_->size();
  log_bytes_ = restored.log_bytes;
  torn_ = false;
  snapshot_bytes_ = room_.emplace(folder_).snapshot_bytes();
  snapshot_wanted_ = restored.skipped_commands;
  snapshot_tried_at_ = steady_time();
  compaction_ = std::move(restored.compaction);
  old_format_ = restored.old_format;
  try {
    if (old_format_) compact(restored.engine);
  } catch (const std::runtime_error& error) {
    hold_back(std::string{"the state is of format 1, and "} + error.what());
  }
  return std::move(restored.engine);
}

void Journal::hold_back(const std::string& problem) {
  ++errors_;
  // The start of it is always logged, whatever errors came just before.
  const bool starts = writable_.exchange(false);
  if (reports_.allows() || starts) log::error(problem + "; events are held back until the state can be written");
  failed_at_ = steady_time();
}

void Journal::report(std::string_view problem) {
  ++errors_;
  if (reports_.allows()) log::error(problem);
}

void Journal::write_frame() {
  if (torn_) log_->truncate(log_size_);
  torn_ = true;
  log_->write(frame_);
  torn_ = false;
  log_size_ += frame_.size();
  log_bytes_ += frame_.size();
}

bool Journal::append(const Command& command, const Engine& engine) {
  begin_frame(frame_);
  command.encode(frame_);
  seal_frame(frame_);
  try {
    if (!is_fit_for(frame_.size())) make_fit_for(frame_.size(), engine);
    try {
      write_frame();
    } catch (const std::system_error& error) {
      // A quota does not show as free space, and a snapshot in the background may have taken the last of it.
      if (!is_disk_full(error)) throw;
      collect_background();
      compact(engine);
      write_frame();
    }
  } catch (const std::runtime_error& error) {
    hold_back(error.what());
    return false;
  }
  // A tick that is lost only makes waits a moment longer, so an idle daemon need not touch the disk.
  const bool tick = command.kind == Command::Kind::tick;
  if (!tick) syncer_.written(log_);
  if (!writable_ && (!tick || steady_time() - failed_at_ > 5 * second)) {
    writable_ = true;
    log::info("the state can be written again");
  }
  return true;
}

void Journal::set_aside_last(std::string_view failure) {
  quarantine_.add({log_number_, log_size_ - frame_.size()}, payload_of_frame(frame_), failure);
}

bool Journal::is_fit_for(std::size_t bytes) {
  if (const std::string failure = syncer_.take_failure(); !failure.empty()) {
    report(failure + "; no event is taken until a new snapshot is on the disk");
    unsafe_ = true;
  }
  if (unsafe_ || old_format_ || compaction_) return false;
  const std::size_t drafted = background_ ? size_or_zero(folder_.draft_path()) : 0;
  return folder_.free_space() + drafted >= room_->to_compact(log_bytes_ + bytes);
}

void Journal::make_fit_for(std::size_t bytes, const Engine& engine) {
  collect_background();
  if (is_fit_for(bytes)) return;
  const Millis start = steady_time();
  compact(engine);
  if (is_fit_for(bytes)) return;
  give_up_compacting(start, fmt::format("{} has {:.1f} MiB free, and a state of {:.1f} MiB needs {:.1f} MiB to take "
                                        "more events and still write its next snapshot{}",
                                        folder_.path(), mebibytes(folder_.free_space()), mebibytes(snapshot_bytes_),
                                        mebibytes(room_->to_compact(bytes)), remedy));
}

void Journal::give_up_compacting(Millis started_at, std::string problem) {
  compaction_allowed_at_ = steady_time() + std::max(second, compaction_rest_factor * (steady_time() - started_at));
  compaction_problem_ = std::move(problem);
  throw std::runtime_error(compaction_problem_);
}

void Journal::rotate() {
  if (torn_) log_->truncate(log_size_);
  torn_ = false;
  // The next log's heading vouches for all of this one, ticks too.
  syncer_.written(log_);
  log_ = std::make_shared<const File>(folder_.start_log({log_number_ + 1, log_size_}));
  syncer_.written(log_);
  ++log_number_;
  log_size_ = log_->size();
  log_bytes_ += log_size_;
}

void Journal::compact(const Engine& engine) {
  const Millis start = steady_time();
  if (start < compaction_allowed_at_) throw std::runtime_error(compaction_problem_);
  if (!compaction_) compaction_.emplace(folder_, log_number_ + 1);
  try {
    compaction_->run(engine, [this] {
      if (log_number_ < compaction_->log()) rotate();
    });
  } catch (const std::system_error& error) {
    if (!compaction_->committed()) compaction_.reset();
    give_up_compacting(
        start, fmt::format("no snapshot could be written: {}{}", error.what(), is_disk_full(error) ? remedy : ""));
  }
  compaction_.reset();
  // What failed to be synced is replaced now.
  syncer_.forget();
  unsafe_ = false;
  if (std::exchange(old_format_, false))
    log::info("the state is migrated to format 2, which earlier versions of recalld cannot read");
  note_snapshot();
}

void Journal::note_snapshot() {
  log_bytes_ = log_size_;
  snapshot_bytes_ = room_.emplace(folder_).snapshot_bytes();
  snapshot_time_ = wall_time();
  snapshot_wanted_ = false;
}

void Journal::collect_background() {
  if (!background_) return;
  const std::string problem = background_->wait();
  background_.reset();
  if (problem.empty()) {
    note_snapshot();
  } else {
    snapshot_allowed_at_ = steady_time() + snapshot_retry;
    report(fmt::format("no snapshot could be written in {}: {}", folder_.path(), problem));
  }
}

void Journal::snapshot_if_due(const Engine& engine) {
  try {
    if (background_ && background_->ended()) collect_background();
    if (background_ || !writable_ || compaction_ || steady_time() < snapshot_allowed_at_) return;
    const Millis since = steady_time() - snapshot_tried_at_;
    const std::size_t limit = engine.settings().limits.log_size;
    const std::size_t enough =
        since > minute ? std::min(limit, quiet_log_size) : limit * (since < burst ? burst_factor : 1);
    const std::size_t free = folder_.free_space();
    // On a small disk it starts early enough to end before the logs run out of room.
    const bool due = snapshot_wanted_ || log_bytes_ >= std::max<std::size_t>(enough, snapshot_bytes_) ||
                     (log_bytes_ >= quiet_log_size && free < room_->to_compact(2 * log_bytes_));
    if (!due || free < room_->to_copy(log_bytes_)) return;
    snapshot_tried_at_ += since;
    write_spare_head(folder_, engine);
    const File draft = folder_.start_snapshot(log_number_ + 1);
    rotate();
    background_.emplace(folder_, draft, engine, log_number_);
  } catch (const std::runtime_error& error) {
    snapshot_allowed_at_ = steady_time() + snapshot_retry;
    report(std::string{"no snapshot was taken: "} + error.what());
  }
}

bool Journal::close(const Engine& engine) {
  background_.reset();
  compaction_allowed_at_ = 0;
  try {
    compact(engine);
    return true;
  } catch (const std::runtime_error& error) {
    syncer_.sync();
    const bool safe = !unsafe_ && syncer_.take_failure().empty();
    const std::string problem = error.what();
    safe ? log::warning(problem + "; the logs still hold all state")
         : log::error(problem + "; a sync of the log failed too, so the latest events may not be on the disk");
    return safe;
  }
}

void Journal::add_samples(std::vector<ProcessSample>& samples) const {
  const bool writable = writable_;
  const std::size_t set_aside = quarantine_.size();
  samples.insert(
      samples.end(),
      {
          {"recalld_state_writable",
           "0 while the state cannot be written, and events are held back.",
           writable ? 1.0 : 0.0,
           {},
           writable ? "" : "The state cannot be written, so no event is being counted."},
          {"recalld_state_errors_total", "Failed writes, syncs and snapshots.", static_cast<double>(errors_)},
          {"recalld_state_bytes", "Size of the snapshot and logs.", static_cast<double>(log_bytes_ + snapshot_bytes_)},
          {"recalld_state_set_aside_commands",
           "Commands that the engine failed on, in the state's set-aside folder.",
           static_cast<double>(set_aside),
           {},
           set_aside == 0 ? "" : "recalld failed on some events and set them aside, so these figures lack them."},
      });
  if (snapshot_time_ == 0) return;
  samples.push_back({"recalld_state_last_snapshot_timestamp_seconds", "When this process last finished a snapshot.",
                     to_seconds(snapshot_time_)});
}

}  // namespace recalld
