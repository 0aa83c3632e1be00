#include "daemon/storage/restore.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "daemon/storage/replayer.hpp"
#include "daemon/system/log.hpp"

namespace recalld {
namespace {

namespace fs = std::filesystem;

void start_empty(const StateFolder& folder, std::uint64_t seed) {
  // The first start writes a log, then a snapshot, and may have stopped between the two.
  const auto logs = folder.logs();
  if (!logs.empty() && (logs.back() != 1 || fs::file_size(folder.log_path(1)) > file_start({}).size()))
    refuse_damaged(folder.snapshot_path(), "is missing");
  folder.start_log({1}).sync();
  write_draft(folder, Engine{seed}, 1);
  folder.finish_snapshot(folder.draft_path(), 1);
}

/// The old snapshot, less the models that a compaction has moved.
Snapshot read_remains(const StateFolder& folder) {
  Engine engine{0};
  const Salvage found = salvage_snapshot(folder, folder.snapshot_path(), engine);
  const auto extents = found.log ? model_extents(folder.snapshot_path()) : std::vector<ModelExtent>{};
  const std::size_t size = fs::file_size(folder.snapshot_path());
  const bool whole = extents.empty() ? found.models_read.empty() : extents.back().end == size && found.end == size;
  const auto is_read = [&](const ModelExtent& model) {
    return std::ranges::binary_search(found.models_read, model.name);
  };
  if (!found.log || !found.models_saved || !whole || !std::ranges::all_of(extents, is_read))
    refuse_damaged(folder.snapshot_path(), "is damaged");
  return {std::move(engine), *found.log};
}

/// A power cut can leave a log that was just started blank.
std::uint64_t last_written(const StateFolder& folder, std::uint64_t first) {
  const auto logs = folder.logs();
  std::uint64_t last = std::max(first, logs.empty() ? 0 : logs.back());
  while (last > first && fs::exists(folder.log_path(last)) && FrameReader{folder.log_path(last)}.is_blank()) --last;
  return last;
}

void drop_tail(const StateFolder& folder, std::uint64_t number, std::size_t whole, Restored& restored) {
  restored.dropped_tail = true;
  const File log = folder.open_log(number);
  log::warning(fmt::format("{} ends in a write that was cut short; its last {} bytes are dropped", log.path(),
                           log.size() - whole));
  log.truncate(whole);
  if (whole == 0) log.write(file_start({number}));
  log.sync();
}

void replay_logs(const StateFolder& folder, Replayer& replayer, Restored& restored) {
  const std::uint64_t first = restored.log;
  std::uint64_t last = last_written(folder, first);
  std::size_t previous_size = 0;
  for (std::uint64_t number = first; number <= last; ++number) {
    const std::string path = folder.log_path(number);
    if (!fs::exists(path)) refuse_damaged(path, "is missing");
    if (number == last && fs::file_size(path) > 0 && FrameReader{path}.is_blank())
      drop_tail(folder, number, 0, restored);
    FrameReader reader{path};
    const Heading heading = reader.start();
    const StateFormat format = reader.format().value();
    restored.old_format = restored.old_format || format != StateFormat::current;
    if (heading.number != number) reader.damaged("it is another log, renamed");
    if (number > first && heading.previous_size != previous_size) {
      refuse_damaged(folder.log_path(number - 1),
                     fmt::format("is whole for {} of the {} bytes that it had", previous_size, heading.previous_size));
    }
    for (std::size_t offset = reader.offset(); const auto payload = reader.next(); offset = reader.offset())
      replayer.run(restored.engine, {number, offset}, format, *payload, number == last && reader.at_end());
    previous_size = reader.offset();
    restored.log_bytes += previous_size;
    restored.log = number;
    // While a snapshot is under way, a power cut can tear the log before it. Logs are synced in order, so the one that
    // follows was then not synced at all.
    if (number + 1 == last && fs::exists(folder.draft_path()) &&
        FrameReader{folder.log_path(last)}.start().previous_size > previous_size) {
      last = number;
    }
    if (reader.at_end()) continue;
    if (!reader.rest_is_torn()) reader.damaged();
    if (number == last) drop_tail(folder, number, reader.offset(), restored);
  }
  for (const std::uint64_t number : folder.logs()) {
    if (number <= last) continue;
    log::warning(folder.log_path(number) + " had not been synced when the power failed, and is dropped");
    fs::remove(folder.log_path(number));
    restored.dropped_tail = true;
  }
}

}  // namespace

Restored restore(const StateFolder& folder, Quarantine& quarantine, std::uint64_t seed) {
  if (!fs::exists(folder.snapshot_path())) start_empty(folder, seed);
  const bool compacting = fs::exists(folder.partial_path());
  return until_unspoilt(folder, quarantine, [&](Replayer& replayer) {
    Snapshot snapshot = compacting ? read_remains(folder) : read_snapshot(folder.snapshot_path());
    Restored restored{std::move(snapshot.engine), snapshot.log};
    restored.old_format = folder.format_of(folder.snapshot_path()) != StateFormat::current;
    replay_logs(folder, replayer, restored);
    restored.skipped_commands = replayer.skipped() > 0;
    if (compacting) restored.compaction = Compaction::resume(folder, restored.engine);
    folder.abandon_snapshot();
    // A crash may have come between a snapshot and the removal of the logs that it replaced.
    folder.remove_logs_before(snapshot.log);
    return restored;
  });
}

}  // namespace recalld
