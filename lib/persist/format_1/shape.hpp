#pragma once

// The shapes that values have in format 1.

#include <vector>

#include "lib/persist/field_writer.hpp"

namespace recalld::format_1 {

/// Reads a value of format 1, and writes it under a tag.
using Shape = std::function<void(ByteReader& in, FieldWriter& out, unsigned tag)>;

void natural(ByteReader& in, FieldWriter& out, unsigned tag);
void integer(ByteReader& in, FieldWriter& out, unsigned tag);
void real(ByteReader& in, FieldWriter& out, unsigned tag);
void text(ByteReader& in, FieldWriter& out, unsigned tag);

/// Members one after another, which get the tags from 1 on.
Shape object(std::vector<Shape> members);
Shape list(Shape item);
Shape array(std::size_t size, Shape item);
Shape map(Shape key, Shape value);
Shape maybe(Shape value);
/// A count and then items of that size, which stay as they are.
Shape rows(std::size_t size);
/// A text that holds a value, or is empty.
Shape packed(Shape value);

/// Numbers as they lay in memory: so many, or else after a count.
template <class Number> Shape numbers(std::size_t size = 0) {
  return [size](ByteReader& in, FieldWriter& out, unsigned tag) {
    const std::size_t count = size > 0 ? size : in.length();
    out.start(tag, Wire::list).varint(count);
    for (std::size_t left = count; left > 0; --left) out(0, in.plain<Number>());
  };
}

/// A value under a tag, as bytes that can be written later.
std::string converted(ByteReader& in, const Shape& shape, unsigned tag);

}  // namespace recalld::format_1
