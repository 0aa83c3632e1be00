#pragma once

#include <cstdint>
#include <string_view>

namespace recalld {

/// XXH3. Saved state depends on its values.
std::uint64_t hash(std::string_view bytes, std::uint64_t seed = 0);

struct TextHash {
  using is_transparent = void;
  using is_avalanching = void;
  std::size_t operator()(std::string_view text) const { return hash(text); }
};

}  // namespace recalld
