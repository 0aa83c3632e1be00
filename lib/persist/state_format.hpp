#pragma once

#include <cstdint>

namespace recalld {

/// The number in the mark of a state file. Tagged fields let format 2 grow without another.
enum class StateFormat : std::uint32_t { positional = 1, current = 2 };  // NOLINT(performance-enum-size)

}  // namespace recalld
