#pragma once

#include "daemon/pipeline/input.hpp"

namespace recalld::kafka {

/// A reader of this shard's partitions.
std::unique_ptr<Input> open_events(const InputConfig& config, const std::shared_ptr<const Settings>& settings,
                                   Pipeline& pipeline);

}  // namespace recalld::kafka
