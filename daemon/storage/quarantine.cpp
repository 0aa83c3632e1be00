#include "daemon/storage/quarantine.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

#include "daemon/system/log.hpp"
#include "lib/base/hash.hpp"
#include "lib/base/text.hpp"
#include "lib/engine/command.hpp"

namespace recalld {
namespace {

namespace fs = std::filesystem;

/// A fault that every command meets must not fill the disk.
constexpr std::size_t most_files = 100;

std::string content_of(std::string_view payload) {
  try {
    const Batch batch = Command::decode(payload).batch;
    if (batch.events.empty()) return "It has no events";
    std::string text = fmt::format("Its events, {} from {}, are not counted", batch.events.size(), shown(batch.origin));
    for (const auto& [name, value] : batch.notes) {
      if (parse_number<std::int64_t>(value)) text += fmt::format("; they end at {} in {}", value, shown(name));
    }
    return text;
  } catch (const FormatError&) {
    return "Its events, if it has any, are not counted";
  }
}

}  // namespace

std::string Quarantine::path_of(LogPlace place, std::string_view payload) const {
  // With its hash, because a power cut can give the place to another command.
  return fmt::format("{}/log-{}-byte-{}-{:016x}", path_, place.log, place.offset, hash(payload));
}

void Quarantine::add(LogPlace place, std::string_view payload, std::string_view failure) {
  const std::string path = *added_.insert(path_of(place, payload)).first;
  std::string fate = "It is kept in " + path;
  try {
    if (size() >= most_files) throw std::runtime_error(path_ + " is full");
    ::mkdir(path_.c_str(), S_IRWXU);
    const File file{path, O_WRONLY | O_CREAT | O_TRUNC};
    file.write(file_start({place.log}));
    write_frame(file, payload);
    file.sync();
  } catch (const std::runtime_error& error) {
    fate = fmt::format("It could not be kept: {}", error.what());
  }
  log::error(fmt::format("a command was set aside, because running it ended in {}. This is a fault in recalld. {}. {}",
                         failure, content_of(payload), fate));
}

bool Quarantine::holds(LogPlace place, std::string_view payload) const {
  const std::string path = path_of(place, payload);
  return added_.contains(path) || fs::exists(path);
}

std::size_t Quarantine::size() const {
  std::error_code absent;
  return static_cast<std::size_t>(std::distance(fs::directory_iterator{path_, absent}, {}));
}

}  // namespace recalld
