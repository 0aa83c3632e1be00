#include "lib/base/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace recalld {

std::uint64_t hash(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace recalld
