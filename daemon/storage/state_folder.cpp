#include "daemon/storage/state_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <filesystem>
#include <thread>

#include "daemon/system/log.hpp"
#include "lib/base/text.hpp"

namespace recalld {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view log_prefix = "log-";

File open_folder(const std::string& path) {
  if (fs::create_directories(path)) fs::permissions(path, fs::perms::owner_all);
  File folder{path, O_RDONLY | O_DIRECTORY};
  // The snapshot writer of a daemon that was just killed may hold the lock for a moment more.
  for (int tries = 0; ::flock(folder.descriptor(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    if (tries == 10)
      throw StateError(
          fmt::format("the state folder {} is in use by another recalld; give each its own --state-dir", path));
    std::this_thread::sleep_for(std::chrono::milliseconds{30});
  }
  return folder;
}

}  // namespace

StateFolder::StateFolder(std::string path) : path_(std::move(path)), folder_(open_folder(path_)) {}

std::string StateFolder::log_path(std::uint64_t number) const {
  return fmt::format("{}/{}{:010}", path_, log_prefix, number);
}

std::vector<std::uint64_t> StateFolder::logs() const {
  std::vector<std::uint64_t> numbers;
  for (const auto& entry : fs::directory_iterator{path_}) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(log_prefix)) continue;
    if (const auto number = parse_number<std::uint64_t>(name.substr(log_prefix.size()))) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

File StateFolder::start_log(const Heading& heading) const {
  const std::string aside = path_ + "/log.tmp";
  File{aside, O_WRONLY | O_CREAT | O_TRUNC}.write(file_start(heading));
  fs::rename(aside, log_path(heading.number));
  return open_log(heading.number);
}

File StateFolder::open_log(std::uint64_t number) const { return {log_path(number), O_WRONLY | O_APPEND}; }

File StateFolder::start_snapshot() const {
  abandon_snapshot();
  return {path_ + "/snapshot.tmp", O_WRONLY | O_CREAT | O_EXCL};
}

void StateFolder::write_snapshot(const File& file, const Engine& engine, std::uint64_t log) {
  file.write(file_start({log}));
  std::string frame;
  engine.save([&](std::string_view piece) {
    begin_frame(frame);
    seal_frame(frame.append(piece));
    file.write(frame);
  });
  file.sync();
}

void StateFolder::finish_snapshot(std::uint64_t log) const {
  open_log(log).sync();
  fs::rename(path_ + "/snapshot.tmp", path_ + "/snapshot");
  sync();
  for (const std::uint64_t number : logs()) {
    if (number < log) fs::remove(log_path(number));
  }
}

void StateFolder::abandon_snapshot() const {
  std::error_code ignored;
  fs::remove(path_ + "/snapshot.tmp", ignored);
}

std::size_t StateFolder::snapshot_size() const { return fs::file_size(path_ + "/snapshot"); }

StateFolder::Restored StateFolder::read_snapshot() const {
  FrameReader reader{path_ + "/snapshot"};
  try {
    Restored restored{Engine::load([&] { return reader.next().value_or(""); }, reader.size()), reader.heading().number};
    if (reader.offset() != reader.size()) reader.damaged("there is more after its end");
    return restored;
  } catch (const FormatError& error) {
    reader.damaged(error.what());
  }
}

void StateFolder::replay_logs(Restored& restored) const {
  const auto numbers = logs();
  const std::uint64_t first = restored.log;
  std::uint64_t last = std::max(first, numbers.empty() ? 0 : numbers.back());
  // A power cut can leave a log that was just started with no content.
  if (last > first && fs::file_size(log_path(last)) == 0) --last;
  std::size_t previous_size = 0;
  for (std::uint64_t number = first; number <= last; ++number) {
    const std::string path = log_path(number);
    if (!fs::exists(path))
      throw StateError(fmt::format(
          "the state file {} is missing. Restore the folder from a backup, or move it aside to start empty", path));
    FrameReader reader{path};
    if (reader.heading().number != number) reader.damaged("it is another log, renamed");
    if (number > first && reader.heading().previous_size != previous_size)
      FrameReader{log_path(number - 1)}.damaged("it is shorter than it was");
    try {
      while (const auto payload = reader.next()) restored.engine.run(Command::decode(*payload));
    } catch (const FormatError& error) {
      reader.damaged(error.what());
    }
    previous_size = reader.offset();
    restored.log_bytes += previous_size;
    restored.log = number;
    if (number < last || reader.offset() == reader.size()) continue;
    log::warning(fmt::format("{} ends in a write that was cut short; its last {} bytes are dropped", path,
                             reader.size() - reader.offset()));
    open_log(number).truncate(reader.offset());
  }
}

StateFolder::Restored StateFolder::restore(std::uint64_t seed) const {
  if (!fs::exists(path_ + "/snapshot")) {
    // The first start writes a log, then a snapshot, and may have stopped between the two.
    const auto numbers = logs();
    if (!numbers.empty() && (numbers.back() != 1 || fs::file_size(log_path(1)) > file_start({}).size())) {
      throw StateError(fmt::format(
          "the state file {}/snapshot is missing. Restore the folder from a backup, or move it aside to start empty",
          path_));
    }
    start_log({1}).sync();
    write_snapshot(start_snapshot(), Engine{seed}, 1);
    finish_snapshot(1);
  }
  Restored restored = read_snapshot();
  replay_logs(restored);
  abandon_snapshot();
  return restored;
}

}  // namespace recalld
