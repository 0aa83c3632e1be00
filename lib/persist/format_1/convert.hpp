#pragma once

// Reads state format 1, in which fields go by position, and writes the same in format 2. It knows both only as bytes,
// so no change to the engine's types reaches it. Each function throws FormatError.

#include "lib/persist/byte_io.hpp"

namespace recalld::format_1 {

void convert_head(ByteReader& in, const ByteSink& sink);
/// What follows a model's name.
void convert_model(ByteReader& in, const ByteSink& sink);
std::string convert_command(std::string_view bytes);

}  // namespace recalld::format_1
