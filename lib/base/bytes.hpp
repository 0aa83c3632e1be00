#pragma once

#include <functional>
#include <stdexcept>
#include <string_view>

namespace recalld {

/// A sink gets pieces of at least this size, except for the last piece of a value.
inline constexpr std::size_t piece_size = 1 << 20;
/// Takes serialized bytes, a piece at a time.
using ByteSink = std::function<void(std::string_view)>;
/// Gives the next piece, which stays valid until the next call; empty at the end.
using ByteSource = std::function<std::string_view()>;

/// Serialized bytes are not what their reader expects.
struct FormatError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, const char* otherwise) {
  if (!holds) throw FormatError(otherwise);
}

}  // namespace recalld
