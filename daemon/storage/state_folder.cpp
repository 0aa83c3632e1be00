#include "daemon/storage/state_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <filesystem>
#include <thread>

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

StateFormat StateFolder::format_of(const std::string& path) const {
  std::vector<std::string> paths{path, snapshot_path()};
  for (const std::uint64_t number : logs()) paths.push_back(log_path(number));
  for (const std::string& one : paths) {
    if (const auto format = fs::exists(one) ? FrameReader{one}.format() : std::nullopt) return *format;
  }
  return StateFormat::current;
}

File StateFolder::start_log(const Heading& heading) const {
  const std::string aside = path_ + "/log.tmp";
  File{aside, O_WRONLY | O_CREAT | O_TRUNC}.write(file_start(heading));
  fs::rename(aside, log_path(heading.number));
  return open_log(heading.number);
}

File StateFolder::open_log(std::uint64_t number) const { return {log_path(number), O_WRONLY | O_APPEND}; }

File StateFolder::start_snapshot(std::uint64_t log) const {
  abandon_snapshot();
  File file{draft_path(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND};
  file.write(file_start({log}));
  return file;
}

void StateFolder::finish_snapshot(const std::string& path, std::uint64_t log) const {
  open_log(log).sync();
  fs::rename(path, snapshot_path());
  sync();
  remove_logs_before(log);
}

void StateFolder::remove_logs_before(std::uint64_t log) const {
  for (const std::uint64_t number : logs()) {
    if (number < log) fs::remove(log_path(number));
  }
}

void StateFolder::abandon_snapshot() const {
  std::error_code ignored;
  fs::remove(draft_path(), ignored);
}

}  // namespace recalld
