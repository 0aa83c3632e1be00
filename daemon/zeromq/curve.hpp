#pragma once

#include <set>
#include <string>

#include "lib/settings/config.hpp"

namespace zmq {
class socket_t;
}  // namespace zmq

namespace recalld {

/// CURVE keys, as their 32 bytes. Reading throws ConfigError, and never shows a secret.
struct CurveKeys {
  /// All empty for an input without CURVE.
  explicit CurveKeys(const InputConfig& input);

  /// For a socket that is about to connect. Does nothing without keys.
  void secure_client(zmq::socket_t& socket) const;

  std::string secret;
  std::string own_public;
  std::string server;
  std::set<std::string> clients;
};

/// A key's 32 bytes in Z85; empty if they are not 32.
std::string text_of_key(std::string_view key);

/// Writes NAME.key and NAME.pub, and overwrites neither.
void write_key_pair(const std::string& name);

}  // namespace recalld
