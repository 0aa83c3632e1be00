#pragma once

#include <set>

#include "daemon/storage/state_folder.hpp"

namespace recalld {

/// Where a command lies in the logs.
struct LogPlace {
  std::uint64_t log = 0;
  std::uint64_t offset = 0;

  bool operator==(const LogPlace&) const = default;
};

/// The commands that the engine failed on. Each is kept in a file of its own, which also tells later starts to skip it.
class Quarantine {
 public:
  explicit Quarantine(const StateFolder& folder) : path_(folder.path() + "/set-aside") {}

  /// `payload` is the encoded command, and `failure` says what it did.
  void add(LogPlace place, std::string_view payload, std::string_view failure);
  [[nodiscard]] bool holds(LogPlace place, std::string_view payload) const;
  [[nodiscard]] bool empty() const { return added_.empty() && size() == 0; }
  /// Its files, which stay until the operator removes them. Any thread may ask.
  [[nodiscard]] std::size_t size() const;

 private:
  [[nodiscard]] std::string path_of(LogPlace place, std::string_view payload) const;

  std::string path_;
  /// In case the disk would not take their files.
  std::set<std::string> added_;
};

}  // namespace recalld
