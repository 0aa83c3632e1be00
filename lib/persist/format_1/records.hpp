#pragma once

#include "lib/persist/format_1/shape.hpp"

namespace recalld::format_1 {

/// A chunk of the join: its records, and their words.
void chunk(ByteReader& in, FieldWriter& out, unsigned tag);

}  // namespace recalld::format_1
