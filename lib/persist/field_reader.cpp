#include "lib/persist/field_reader.hpp"

namespace recalld {

void FieldReader::skip(Wire wire, int depth) {
  require(depth < 32, "the data nests too deeply");
  if (wire == Wire::natural || wire == Wire::integer) {
    in_->varint();
  } else if (wire == Wire::real) {
    in_->plain<double>();
  } else if (wire == Wire::bytes) {
    in_->text();
  } else if (wire == Wire::object) {
    while (const std::uint64_t start = in_->varint()) skip(static_cast<Wire>(start % 8), depth + 1);
  } else if (wire == Wire::list) {
    for (std::size_t count = in_->length(); count > 0; --count) skip(next_item(), depth + 1);
  } else {
    expect(wire, Wire::nothing);
  }
}

}  // namespace recalld
