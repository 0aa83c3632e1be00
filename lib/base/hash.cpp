#include "lib/base/hash.hpp"

#define XXH_INLINE_ALL
// Read through memcpy. Its default breaks the aliasing rules, and GCC 14 then hashes a number before it is stored.
#define XXH_FORCE_MEMORY_ACCESS 0
#include <xxhash.h>

namespace recalld {

std::uint64_t hash(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace recalld
