#include "lib/persist/format_1/shape.hpp"

namespace recalld::format_1 {

void natural(ByteReader& in, FieldWriter& out, unsigned tag) { out(tag, in.varint()); }
void integer(ByteReader& in, FieldWriter& out, unsigned tag) { out(tag, in.zigzag()); }
void real(ByteReader& in, FieldWriter& out, unsigned tag) { out(tag, in.real<double>()); }
void text(ByteReader& in, FieldWriter& out, unsigned tag) { out(tag, in.text()); }

Shape object(std::vector<Shape> members) {
  return [members = std::move(members)](ByteReader& in, FieldWriter& out, unsigned tag) {
    out.object(tag, [&] {
      unsigned next = 0;
      for (const Shape& member : members) member(in, out, ++next);
    });
  };
}

Shape array(std::size_t size, Shape item) {
  return [size, item = std::move(item)](ByteReader& in, FieldWriter& out, unsigned tag) {
    const std::size_t count = size > 0 ? size : in.length();
    out.start(tag, Wire::list).varint(count);
    for (std::size_t left = count; left > 0; --left) item(in, out, 0);
  };
}

Shape list(Shape item) { return array(0, std::move(item)); }

Shape map(Shape key, Shape value) { return list(object({std::move(key), std::move(value)})); }

Shape maybe(Shape value) {
  return [value = std::move(value)](ByteReader& in, FieldWriter& out, unsigned tag) {
    const bool absent = in.varint() != 0;
    absent ? out(tag, std::optional<bool>{}) : value(in, out, tag);
  };
}

Shape rows(std::size_t size) {
  return [size](ByteReader& in, FieldWriter& out, unsigned tag) { out(tag, in.view(size * in.length())); };
}

Shape packed(Shape value) {
  return [value = std::move(value)](ByteReader& in, FieldWriter& out, unsigned tag) {
    ByteReader inner{in.text()};
    out(tag, inner.at_end() ? "" : converted(inner, value, 0));
  };
}

std::string converted(ByteReader& in, const Shape& shape, unsigned tag) {
  std::string bytes;
  ByteWriter writer{bytes};
  FieldWriter out{writer};
  shape(in, out, tag);
  return bytes;
}

}  // namespace recalld::format_1
