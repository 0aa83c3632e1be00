#include "daemon/kafka/sharding.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "lib/base/text.hpp"

namespace recalld::kafka {
namespace {

int ordinal_of_host(int shards) {
  std::array<char, 256> buffer{};
  ::gethostname(buffer.data(), buffer.size() - 1);
  const std::string host = split(buffer.data(), '.').front();
  const auto ordinal = parse_number<int>(host.substr(host.find_last_not_of("0123456789") + 1));
  if (!ordinal || *ordinal >= shards) {
    throw ConfigError(fmt::format("shard: the host name is {}; expected one that ends in a number from 0 to {}",
                                  shown(host), shards - 1));
  }
  return *ordinal;
}

std::string shard_name(const InputConfig& config, int shard) { return fmt::format("{}/{}", shard, config.shards); }

}  // namespace

std::string note_prefix(const InputConfig& config, const std::string& topic) {
  const auto group = config.properties.find("group.id");
  return fmt::format("kafka {} {} ", group == config.properties.end() ? "recalld" : group->second, topic);
}

int shard_of(const InputConfig& config, const Notes& saved) {
  const int shard = config.shard ? *config.shard : ordinal_of_host(config.shards);
  for (const auto& topic : config.topics) {
    const auto before = saved.find(note_prefix(config, topic) + "shard");
    if (before == saved.end() || before->second == shard_name(config, shard)) continue;
    throw ConfigError(
        fmt::format("the state is that of shard {} of {}, and the config says {}: its waiting predictions would miss "
                    "their outcomes. Start the new shards on empty state, as docs/scaling.md describes",
                    before->second, shown(topic), shard_name(config, shard)));
  }
  return shard;
}

Notes check_partitions(const InputConfig& config, int shard, const std::map<std::string, int>& counts,
                       const Notes& saved) {
  const auto& [first_topic, first_count] = *counts.begin();
  Notes notes;
  for (const auto& [topic, count] : counts) {
    const std::string count_note = note_prefix(config, topic) + "partitions";
    notes[note_prefix(config, topic) + "shard"] = shard_name(config, shard);
    notes[count_note] = std::to_string(count);
    if (config.shards == 1) continue;
    if (count != first_count) {
      throw std::runtime_error(
          fmt::format("the topics {} and {} have {} and {} partitions; shards need equal counts, or an id's outcome "
                      "misses its prediction",
                      shown(first_topic), shown(topic), first_count, count));
    }
    if (count < config.shards) {
      throw std::runtime_error(
          fmt::format("the topic {} has {} partitions, fewer than the {} shards", shown(topic), count, config.shards));
    }
    const auto before = saved.find(count_note);
    if (before == saved.end() || before->second == notes[count_note]) continue;
    throw std::runtime_error(fmt::format(
        "the topic {} had {} partitions and now has {}, so ids have moved between shards; see docs/scaling.md",
        shown(topic), before->second, count));
  }
  return notes;
}

}  // namespace recalld::kafka
