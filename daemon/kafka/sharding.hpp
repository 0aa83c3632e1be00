#pragma once

// What must hold for a shard to get both halves of its ids. It is noted in the state, so that a change is seen.

#include "lib/event/batch.hpp"
#include "lib/settings/config.hpp"

namespace recalld::kafka {

/// The start of the names of an input's notes on a topic.
std::string note_prefix(const InputConfig& config, const std::string& topic);

/// This instance's shard. Throws ConfigError if it has none, or if the state is another shard's.
int shard_of(const InputConfig& config, const Notes& saved);

/// Throws if the topics' partitions do not line up, or have changed in number. Returns the notes to save.
Notes check_partitions(const InputConfig& config, int shard, const std::map<std::string, int>& counts,
                       const Notes& saved);

}  // namespace recalld::kafka
