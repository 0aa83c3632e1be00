#pragma once

#include "daemon/pipeline/input.hpp"

namespace recalld {

/// A PULL socket that binds, or a SUB socket that connects.
std::unique_ptr<Input> open_zmq(const InputConfig& config, const std::shared_ptr<const Settings>& settings,
                                Pipeline& pipeline);

}  // namespace recalld
