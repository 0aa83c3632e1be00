#include "daemon/storage/repair.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "daemon/storage/replayer.hpp"
#include "daemon/storage/restore.hpp"
#include "daemon/system/process.hpp"
#include "lib/base/text.hpp"

namespace recalld {
namespace {

namespace fs = std::filesystem;

/// The names of lost models are lost with them, but a snapshot has its models in order.
std::string places_of_lost(Salvage found) {
  const auto& names = found.models_read;
  if (names.empty()) return "";
  if (found.gaps.empty()) found.gaps.insert(names.size());
  std::string text;
  for (const std::size_t gap : found.gaps) {
    text += text.empty() ? ". By name, they come" : ", or";
    if (gap > 0) text += " after " + shown(names[gap - 1]);
    if (gap < names.size()) text += (gap > 0 ? " and before " : " before ") + shown(names[gap]);
  }
  return text;
}

/// The engine that a damaged folder's files still give, and what they no longer do.
class Remains {
 public:
  Remains(const StateFolder& folder, Replayer& replayer, const Settings& settings) : folder_(&folder) {
    engine.run({.kind = Command::Kind::configure, .settings = std::make_shared<Settings>(settings)});
    const auto logs = folder.logs();
    const std::uint64_t first = read_snapshot().value_or(logs.empty() ? 1 : logs.front());
    std::uint64_t expected = first;
    for (const std::uint64_t number : logs) {
      if (number < first) continue;
      if (number > expected) note_missing(expected);
      read_log(number, replayer);
      expected = number + 1;
    }
    if (expected == first) note_missing(first);
    if (fs::exists(folder.partial_path())) read_partial();
    next_log = std::max(expected, first + 1);
  }

  Engine engine{random_seed()};
  std::vector<std::string> losses;
  std::vector<std::string> damaged_files;
  std::uint64_t next_log = 0;

 private:
  void lose(const std::string& path, const std::string& what) {
    losses.push_back(fmt::format("{}: {}", fs::path{path}.filename().string(), what));
    keep_aside(path);
  }

  void keep_aside(const std::string& path) {
    if (fs::exists(path) && std::ranges::count(damaged_files, path) == 0) damaged_files.push_back(path);
  }

  [[nodiscard]] std::string since() const {
    return engine.clock().now == 0 ? "" : " after " + format_time(engine.clock().now);
  }

  void note_missing(std::uint64_t number) {
    lose(folder_->log_path(number), "missing, with any events that arrived" + since() + " and before the next log");
  }

  std::optional<std::uint64_t> read_snapshot() {
    const std::string path = folder_->snapshot_path();
    Salvage spare;
    if (fs::exists(folder_->spare_head_path())) spare = salvage_snapshot(*folder_, folder_->spare_head_path(), engine);
    const Salvage found = fs::exists(path) ? salvage_snapshot(*folder_, path, engine) : Salvage{};
    const auto saved = found.models_saved ? found.models_saved : spare.models_saved;
    const std::size_t read = found.models_read.size();
    if (!saved) {
      lose(
          path,
          "the settings, Kafka offsets and the key that ids are hashed with, so no outcome will meet a prediction from "
          "before now. The logs were read under the settings of --config, or the defaults. If those were not the "
          "daemon's, put the files that were moved aside in an empty folder, and repair that with --config");
      for (const std::uint64_t number : folder_->logs()) keep_aside(folder_->log_path(number));
    }
    if (!fs::exists(path)) {
      lose(path, "missing, with all that was counted before the first log");
    } else if ((!saved || read < *saved) && !fs::exists(folder_->partial_path())) {
      lose(path, fmt::format("all that {} had counted or held{}{}",
                             saved ? fmt::format("{} of its {} models", *saved - read, *saved) : "some of its models",
                             saved ? " by " + format_time(engine.clock().now) : "", places_of_lost(found)));
    } else if (!found.log || !found.models_saved || found.end != fs::file_size(path)) {
      keep_aside(path);
    }
    return found.log;
  }

  void read_partial() {
    const std::string path = folder_->partial_path();
    lose(path, fmt::format("an unfinished snapshot. Its {} whole models were kept; any that it lost have only the "
                           "events of the logs",
                           salvage_models(*folder_, path, engine).models_read.size()));
    keep_aside(folder_->snapshot_path());
  }

  void read_log(std::uint64_t number, Replayer& replayer) {
    const std::string path = folder_->log_path(number);
    const StateFormat format = folder_->format_of(path);
    FrameReader reader{path};
    try {
      const std::size_t had = reader.start().previous_size;
      if (const std::string before = folder_->log_path(number - 1); fs::exists(before) && fs::file_size(before) < had)
        lose(before,
             fmt::format("its last {} bytes, with the events that arrived{}", had - fs::file_size(before), since()));
    } catch (const StateError&) {
      reader.skip_damage();
      if (reader.offset() == file_start({}).size()) {
        keep_aside(path);
      } else if (reader.at_end()) {
        lose(path, "all of it, with any events that arrived" + since());
      } else {
        lose_bytes(path, 0, reader.offset());
      }
    }
    while (!reader.at_end()) {
      const std::size_t offset = reader.offset();
      if (const auto payload = reader.next()) {
        replayer.run(engine, {number, offset}, format, *payload, reader.at_end());
        continue;
      }
      lose_bytes(path, offset, reader.skip_damage());
      if (reader.at_end()) losses.back() += ", and any later ones if the file was cut short";
    }
  }

  void lose_bytes(const std::string& path, std::size_t offset, std::size_t bytes) {
    lose(path, fmt::format("{} bytes from byte {}, with at most {} events that arrived{}", bytes, offset,
                           bytes / sizeof(Event), since()));
  }

  const StateFolder* folder_;
};

/// Throws unless the folder holds state that this version may rewrite.
void check_is_ours(const StateFolder& folder) {
  std::vector<std::string> paths;
  for (const std::uint64_t number : folder.logs()) paths.push_back(folder.log_path(number));
  if (fs::exists(folder.snapshot_path())) paths.push_back(folder.snapshot_path());
  if (paths.empty()) throw StateError(folder.path() + " holds no state: it has no snapshot and no log");
  // In one file alone, another format's number is damage.
  if (std::ranges::all_of(paths, [](const std::string& path) { return FrameReader{path}.is_other_format(); }))
    FrameReader{paths.back()}.start();
}

/// Nothing if it does not open. Else whether the end of a log had to be dropped, as any start would.
std::optional<bool> open(const StateFolder& folder, Quarantine& quarantine) {
  try {
    return restore(folder, quarantine, random_seed()).dropped_tail;
  } catch (const StateError&) {
    return std::nullopt;
  }
}

/// Root may repair the folder of a daemon that runs as another user.
void give_files_to_owner(const std::string& path) {
  struct stat owner{};
  if (::stat(path.c_str(), &owner) != 0 || owner.st_uid == ::geteuid()) return;
  for (const auto& entry : fs::recursive_directory_iterator{path})
    std::ignore = ::lchown(entry.path().c_str(), owner.st_uid, owner.st_gid);
}

std::string rebuild(const StateFolder& folder, const Settings& settings) {
  const std::string& path = folder.path();
  Quarantine quarantine{folder};
  if (const auto dropped_tail = open(folder, quarantine)) {
    return "The state in " + path +
           (*dropped_tail ? " opens. Lost: the end of its last log, which was cut short, with any events in it.\n"
                          : " opens as it is. Nothing needed repair.\n");
  }

  const Remains remains =
      until_unspoilt(folder, quarantine, [&](Replayer& replayer) { return Remains{folder, replayer, settings}; });
  try {
    write_draft(folder, remains.engine, remains.next_log);
  } catch (const std::system_error& error) {
    folder.abandon_snapshot();
    throw StateError(std::string{error.what()} +
                     ". Nothing was changed. A repair needs room for a second snapshot: copy the folder to a larger "
                     "disk, repair it there, and copy back all but its damaged-* folder");
  }
  const fs::path aside = fmt::format("{}/damaged-{}", path, wall_time());
  if (!remains.damaged_files.empty()) fs::create_directory(aside, path);
  for (const fs::path file : remains.damaged_files) fs::create_hard_link(file, aside / file.filename());
  folder.start_log({remains.next_log}).sync();
  fs::remove(folder.partial_path());
  folder.finish_snapshot(folder.draft_path(), remains.next_log);

  std::string account =
      fmt::format("The state in {} is repaired. Models in it: {}.\n", path, remains.engine.model_names().size());
  account += remains.losses.empty() ? "Nothing was lost.\n" : "Lost:\n";
  for (const std::string& loss : remains.losses) account += "  " + loss + "\n";
  if (!remains.damaged_files.empty())
    account += "The damaged files are in " + aside.string() + ", which recalld does not need.\n";
  return account;
}

}  // namespace

std::string repair(const std::string& path, const Settings& settings) {
  if (!fs::is_directory(path)) throw StateError(path + " is not a folder");
  const StateFolder folder{path};
  check_is_ours(folder);
  std::string account = rebuild(folder, settings);
  give_files_to_owner(path);
  return account;
}

}  // namespace recalld
