#include "lib/settings/config.hpp"

#include "lib/base/text.hpp"
#include "lib/settings/entry.hpp"

namespace recalld {
namespace {

using Kind = InputConfig::Kind;

void read_fields(const Entry& entry, Mapping& mapping) {
  Entry::Readers readers;
  for (std::size_t index = 0; index < field_names.size(); ++index) {
    readers.emplace_back(field_names[index], [&mapping, field = static_cast<Field>(index)](const Entry& value) {
      auto paths = value.names();
      if (paths.size() > 1 && field != Field::id && field != Field::scores && field != Field::actual) {
        value.expected("one path or column, or null; only id, scores and actual take a list");
      }
      mapping.fields[field] = std::move(paths);
    });
  }
  entry.read(readers);
}

Entry::Readers mapping_readers(Mapping& mapping) {
  return {{"fields", [&](const Entry& value) { read_fields(value, mapping); }},
          {"model", [&](const Entry& value) { mapping.model = value.name(); }},
          {"time_format", [&](const Entry& value) { mapping.time_format = value.text(); }}};
}

void read_shard(const Entry& entry, InputConfig& input) {
  const auto parts = split(entry.text(), '/');
  input.shard = parse_number<int>(parts.front());
  input.shards = parts.size() == 2 ? parse_number<int>(parts.back()).value_or(0) : 0;
  const bool valid = input.shard ? *input.shard >= 0 && *input.shard < input.shards : parts.front() == "ordinal";
  if (!valid || input.shards < 1 || input.shards > most_shards) {
    entry.expected("k/n with k from 0 to n-1, such as 0/3; or ordinal/n, which takes k from the end of the host name");
  }
}

/// Checks a ZeroMQ input, whether it came from the file or a flag.
void check_zmq(const Entry& entry, const InputConfig& input, const Security& security) {
  const std::string_view address = input.address;
  const auto tcp = address.starts_with("tcp://") ? parse_host_port(address.substr(6)) : std::nullopt;
  if (!tcp && (!address.starts_with("ipc://") || address == "ipc://")) {
    entry.fail("found " + shown(address) + "; expected tcp://HOST:PORT or ipc://PATH");
  }
  const bool pull = input.kind == Kind::zmq_pull;
  const bool has_peer_keys = !(pull ? input.curve_client_keys_file : input.curve_server_key).empty();
  if (has_peer_keys == input.curve_secret_key_file.empty()) {
    entry.fail(std::string{"CURVE needs both curve_secret_key_file and "} +
               (pull ? "curve_client_keys_file" : "curve_server_key"));
  }
  if (pull && tcp && !is_loopback(tcp->host) && !has_peer_keys && !security.trusted_network) {
    entry.fail(shown(address) +
               " is open beyond loopback: set curve_secret_key_file and curve_client_keys_file for CURVE (see `recalld "
               "keygen`), or security.trusted_network: true (--trusted-network)");
  }
}

InputConfig read_input(const Entry& entry, const Config& config) {
  InputConfig input = config.input({}, "");
  Entry::Readers readers;
  for (const auto& [key, value] : entry.members()) {
    const auto* kind = std::ranges::find(input_kind_names, key);
    if (kind == input_kind_names.end()) continue;
    if (!readers.empty()) value.fail("an input has one kind; start another with `- `");
    input.kind = static_cast<Kind>(kind - input_kind_names.begin());
    for (const auto& item : value.items()) input.address.append(input.address.empty() ? "" : ",").append(item.text());
    readers.emplace_back(*kind, [](const Entry&) {});
  }
  if (input.address.empty())
    entry.fail("an input needs one of zmq_pull, zmq_sub, kafka or kafka_summaries, with its address");

  const auto accept = [&](bool applies, const Entry::Readers& more) {
    if (applies) readers.insert(readers.end(), more.begin(), more.end());
  };
  const bool zmq = input.kind == Kind::zmq_pull || input.kind == Kind::zmq_sub;
  accept(input.kind != Kind::kafka_summaries, mapping_readers(input.mapping));
  accept(input.kind != Kind::zmq_pull, {{"topics", [&](const Entry& value) { input.topics = value.names(); }}});
  accept(zmq, {{"curve_secret_key_file", [&](const Entry& value) { input.curve_secret_key_file = value.path(); }}});
  accept(input.kind == Kind::zmq_pull,
         {{"curve_client_keys_file", [&](const Entry& value) { input.curve_client_keys_file = value.path(); }}});
  accept(input.kind == Kind::zmq_sub,
         {{"curve_server_key", [&](const Entry& value) { input.curve_server_key = value.text(); }}});
  accept(input.kind == Kind::kafka,
         {{"shard", [&](const Entry& value) { read_shard(value, input); }},
          {"summary_topic", [&](const Entry& value) { input.summary_topic = value.name(); }}});
  accept(!zmq, {{"properties",
                 [&](const Entry& value) {
                   for (const auto& [key, property] : value.members()) input.properties[key] = property.text();
                 }},
                {"property_files", [&](const Entry& value) {
                   for (const auto& [key, file] : value.members()) input.property_files[key] = file.path();
                 }}});
  entry.read(readers);

  if (zmq) check_zmq(entry, input, config.security);
  if (!zmq && input.topics.empty()) entry.fail("a Kafka input needs `topics`, such as [predictions, outcomes]");
  return input;
}

void read_inputs(const Entry& entry, Config& config) {
  for (const auto& item : entry.items()) {
    const InputConfig input = read_input(item, config);
    for (const auto& other : config.inputs) {
      const bool shared_topic = input.topics.empty() || other.topics.empty() ||
                                std::ranges::find_first_of(input.topics, other.topics) != input.topics.end();
      if (other.address == input.address && shared_topic) item.fail("this input is listed twice; keep one");
      if (other.kind == Kind::kafka_summaries || input.kind == Kind::kafka_summaries) {
        item.fail("an instance that merges shards takes no other input");
      }
      if (!other.summary_topic.empty() && !input.summary_topic.empty())
        item.fail("only one input may have a summary_topic");
    }
    config.inputs.push_back(input);
  }
}

void read_security(const Entry& entry, Security& security) {
  entry.read({
      {"token_file", [&](const Entry& value) { security.token_file = value.path(); }},
      {"metrics_auth", [&](const Entry& value) { security.metrics_auth = value.boolean(); }},
      {"trusted_network", [&](const Entry& value) { security.trusted_network = value.boolean(); }},
      {"allowed_hosts", [&](const Entry& value) { security.allowed_hosts = value.names(); }},
      {"tls_cert_file", [&](const Entry& value) { security.tls_cert_file = value.path(); }},
      {"tls_key_file", [&](const Entry& value) { security.tls_key_file = value.path(); }},
  });
  if (security.tls_cert_file.empty() != security.tls_key_file.empty())
    entry.fail("TLS needs both tls_cert_file and tls_key_file");
  if (security.metrics_auth && security.token_file.empty()) entry.fail("metrics_auth needs a token_file");
}

void read_limits(const Entry& entry, Config& config) {
  Limits& limits = config.settings.limits;
  const auto count = [](std::uint64_t& limit, std::uint64_t most) {
    return [&limit, most](const Entry& value) { limit = value.integer(1, most); };
  };
  const auto size = [](std::uint64_t& limit, std::uint64_t most_mebibytes) {
    return [&limit, most_mebibytes](const Entry& value) { limit = value.bytes(least_size, most_mebibytes << 20); };
  };
  entry.read({
      {"join_memory", size(limits.join_memory, 64 << 10)},
      {"models", count(limits.models, 100'000)},
      {"versions", count(limits.versions, most_versions)},
      {"classes", count(limits.classes, most_classes)},
      {"segment_names", count(limits.segment_names, most_segment_names)},
      {"segment_values", count(limits.segment_values, 50'000)},
      {"sources", count(limits.sources, 1'000'000)},
      {"predictions_per_id", count(limits.predictions_per_id, most_predictions_per_id)},
      {"line_size", size(limits.line_size, 256)},
      {"message_size", size(limits.message_size, 256)},
      {"queue_size", size(limits.queue_size, 4096)},
      {"queued_messages", count(limits.queued_messages, 10'000'000)},
      {"queued_bytes", size(config.queued_bytes, 64 << 10)},
      {"log_size", size(limits.log_size, 64 << 10)},
      {"connections", count(limits.connections, 100'000)},
      {"client_timeout", [&](const Entry& value) { limits.client_timeout = value.duration(100); }},
      {"version_idle", [&](const Entry& value) { limits.version_idle = value.duration(second); }},
  });
  if (limits.segment_names * (limits.segment_values + 1) > 65000) {
    entry.fail("segment_names times segment_values must stay under 65000; lower one of them");
  }
}

ModelSettings model_settings(ModelSettings settings, const Entry& entry, const Entry& flags, const Limits& limits) {
  read_model(entry, settings);
  read_model(flags, settings);
  const Entry& blamed = flags.members().empty() ? entry : flags;
  check_model(blamed, settings);
  if (settings.classes.size() > limits.classes)
    blamed.fail("there are more classes than limits.classes admits; raise it");
  return settings;
}

}  // namespace

std::optional<HostPort> parse_host_port(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (!port) return std::nullopt;
  auto host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.find_first_of("/ ") != std::string_view::npos) return std::nullopt;
  return HostPort{host.empty() || host == "*" ? "0.0.0.0" : std::string{host}, *port};
}

bool is_loopback(std::string_view host) {
  return host == "localhost" || host == "::1" || host == "lo" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string_view::npos);
}

Config parse_config(const std::string& yaml, const std::string& file, const Overrides& overrides) {
  Config config;
  // These depend on other keys, wherever those stand in the file.
  std::optional<Entry> inputs;
  std::optional<Entry> defaults;
  std::optional<Entry> models;
  Entry::Readers readers = mapping_readers(config.mapping);
  readers.insert(readers.begin(), {
                                      {"listen",
                                       [&](const Entry& value) {
                                         const auto address = parse_host_port(value.text());
                                         if (!address) value.expected("HOST:PORT, such as 127.0.0.1:19647");
                                         config.listen = *address;
                                       }},
                                      {"state_dir", [&](const Entry& value) { config.state_dir = value.path(); }},
                                      {"inputs", [&](const Entry& value) { inputs.emplace(value); }},
                                      {"defaults", [&](const Entry& value) { defaults.emplace(value); }},
                                      {"models", [&](const Entry& value) { models.emplace(value); }},
                                      {"limits", [&](const Entry& value) { read_limits(value, config); }},
                                      {"security", [&](const Entry& value) { read_security(value, config.security); }},
                                  });
  Entry::parse(yaml, file).read(readers);
  const Entry top_flags = Entry::flags(overrides.top, "--");
  top_flags.read(readers);
  read_fields(Entry::flags(overrides.fields, "--field "), config.mapping);
  config.security.trusted_network = config.security.trusted_network || overrides.trusted_network;
  std::ranges::copy(overrides.allowed_hosts, std::back_inserter(config.security.allowed_hosts));

  if (inputs) read_inputs(*inputs, config);
  if (!overrides.inputs.empty()) config.inputs.clear();
  for (const auto& [kind, address] : overrides.inputs) {
    check_zmq(top_flags, config.inputs.emplace_back(config.input(kind, address)), config.security);
  }

  Settings& settings = config.settings;
  const Entry flags = Entry::flags(overrides.model, "--");
  settings.defaults = model_settings({}, defaults.value_or(Entry::flags({}, "--")), flags, settings.limits);
  if (models) {
    for (const auto& [name, entry] : models->members()) {
      settings.models[name] = model_settings(settings.defaults, entry, flags, settings.limits);
    }
    if (settings.models.size() > settings.limits.models)
      models->fail("there are more models than limits.models admits; raise it");
  }
  return config;
}

}  // namespace recalld
