#pragma once

// The config file: the engine's settings, and what surrounds it.

#include "lib/settings/settings.hpp"

namespace recalld {

enum class Field : std::uint8_t {
  model,
  id,
  score,
  actual,
  predicted,
  version,
  time,
  scores,
  segments,
  confidence,
  weight,
  source,
  seq
};
inline constexpr std::array<std::string_view, 13> field_names{"model",   "id",     "score",  "actual",   "predicted",
                                                              "version", "time",   "scores", "segments", "confidence",
                                                              "weight",  "source", "seq"};

/// How to read one input's events.
struct Mapping {
  /// Where a field is found: nowhere, at one path, or in several: a column per class, or the parts of an id. A field
  /// left out has its own name.
  std::map<Field, std::vector<std::string>> fields;
  std::string model = "default";
  std::string time_format;

  bool operator==(const Mapping&) const = default;
};

inline constexpr std::uint64_t default_queued_bytes = 256 << 20;

struct InputConfig {
  enum class Kind : std::uint8_t { zmq_pull, zmq_sub, kafka, kafka_summaries };

  Kind kind = Kind::zmq_pull;
  std::string address;
  std::vector<std::string> topics;
  Mapping mapping;

  /// `limits.queued_bytes`.
  std::uint64_t queued_bytes = default_queued_bytes;

  std::string curve_secret_key_file;
  std::string curve_client_keys_file;
  std::string curve_server_key;

  /// Empty: the number that ends the host name.
  std::optional<int> shard = 0;
  int shards = 1;
  std::string summary_topic;
  std::map<std::string, std::string> properties;
  std::map<std::string, std::string> property_files;

  bool operator==(const InputConfig&) const = default;
};
inline constexpr std::array<std::string_view, 4> input_kind_names{"zmq_pull", "zmq_sub", "kafka", "kafka_summaries"};
constexpr std::string_view name_of(InputConfig::Kind kind) { return input_kind_names[static_cast<std::size_t>(kind)]; }
/// Bound by a daemon whose config names no input.
inline constexpr const char* default_endpoint = "tcp://127.0.0.1:19648";

struct Security {
  std::string token_file;
  bool metrics_auth = false;
  bool trusted_network = false;
  std::vector<std::string> allowed_hosts;
  std::string tls_cert_file;
  std::string tls_key_file;
};

struct HostPort {
  std::string host;
  std::uint16_t port = 0;

  bool operator==(const HostPort&) const = default;
};

struct Config {
  HostPort listen{"127.0.0.1", 19647};
  std::string state_dir;
  std::vector<InputConfig> inputs;
  /// For HTTP and files, and the base of each input's own.
  Mapping mapping;
  Security security;
  Settings settings;
  std::uint64_t queued_bytes = default_queued_bytes;

  /// An input with the settings that all inputs share.
  [[nodiscard]] InputConfig input(InputConfig::Kind kind, std::string address) const {
    return {.kind = kind, .address = std::move(address), .mapping = mapping, .queued_bytes = queued_bytes};
  }
};

/// Command-line flags, which win over the file. A value with commas is a list where the key takes one.
struct Overrides {
  std::map<std::string, std::string> top;
  std::map<std::string, std::string> fields;
  std::map<std::string, std::string> model;
  std::vector<std::pair<InputConfig::Kind, std::string>> inputs;
  bool trusted_network = false;
  std::vector<std::string> allowed_hosts;
};

/// Throws ConfigError. Relative paths start at the folder of `file`, which is named in errors and not read.
Config parse_config(const std::string& yaml, const std::string& file, const Overrides& overrides = {});

std::optional<HostPort> parse_host_port(std::string_view text);
bool is_loopback(std::string_view host);

}  // namespace recalld
