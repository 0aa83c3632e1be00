#pragma once

#include <memory>

#include "daemon/files/rejection_tally.hpp"

namespace recalld {

/// A destination as the command line gives it.
struct Target {
  std::string address;
  std::string token_file;
  std::string curve_server_key;
  std::string curve_secret_key_file;
  std::map<std::string, std::string> kafka_properties;
};

/// Where `send` puts lines. Each call throws if they cannot be delivered.
class Destination {
 public:
  Destination() = default;
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  virtual ~Destination() = default;

  /// `line` has no newline; `number` is its row's line in the file.
  virtual void add(std::string_view id, std::string_view line, std::uint64_t number) = 0;
  /// Sends what it has gathered, which came from the file `path`.
  virtual void flush(const std::string& path) = 0;
  /// Waits until all has left.
  virtual void finish() {}
};

/// By the scheme of the address. What the daemon says it rejected goes to `rejections`.
std::unique_ptr<Destination> open_destination(const Target& target, RejectionTally& rejections);

}  // namespace recalld
