#pragma once

#include <span>

#include "lib/persist/byte_io.hpp"
#include "lib/persist/row_bits.hpp"
#include "lib/persist/wire.hpp"

namespace recalld {

class FieldWriter {
 public:
  static constexpr bool loading = false;

  explicit FieldWriter(ByteWriter& out) : out_(&out) {}

  template <class Value> void operator()(unsigned tag, const Value& value) {
    if constexpr (wire::Sparse<Value>) {
      if (tag != 0 && value.is_zero()) return;
    }
    if constexpr (std::is_enum_v<Value> || std::is_unsigned_v<Value>) {
      start(tag, Wire::natural).varint(static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_integral_v<Value>) {
      start(tag, Wire::integer).zigzag(value);
    } else if constexpr (std::is_floating_point_v<Value>) {
      is_small_whole(value) ? (*this)(tag, static_cast<std::uint64_t>(value))
                            : start(tag, Wire::real).bytes(&value, sizeof(double));
    } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
      start(tag, Wire::bytes).text(value);
    } else if constexpr (wire::Optional<Value>) {
      if (value) (*this)(tag, *value);
      if (!value && tag == 0) start(0, Wire::nothing);
    } else if constexpr (wire::CopyOnWrite<Value>) {
      (*this)(tag, *value);
    } else if constexpr (wire::Pair<Value>) {
      object(tag, [&] {
        (*this)(1, value.first);
        (*this)(2, value.second);
      });
    } else if constexpr (wire::List<Value>) {
      start(tag, Wire::list).varint(value.size());
      for (const auto& item : value) (*this)(0, item);
    } else {
      // One function serves both directions, and changes nothing in this one.
      object(tag, [&] { const_cast<Value&>(value).persist(*this); });
    }
  }

  /// Leaves out a number that is `usual`, which must be its default for good.
  template <class Number> void sparse(unsigned tag, Number value, std::type_identity_t<Number> usual = {}) {
    if (value != usual) (*this)(tag, value);
  }

  template <class Members> void object(unsigned tag, const Members& members) {
    start(tag, Wire::object);
    members();
    start(0, Wire::nothing);
  }

  /// A list of `count` objects, whose fields `members(index)` gives.
  template <class Members> void objects(unsigned tag, std::size_t count, const Members& members) {
    start(tag, Wire::list).varint(count);
    for (std::size_t index = 0; index < count; ++index) object(0, [&] { members(index); });
  }

  /// Items that have a `row_bytes` and a `code`, as row_bits.hpp describes, or else numbers.
  template <class Items> void rows(unsigned tag, const Items& items) {
    using Item = typename Items::value_type;
    if (lies_as_its_row<Item>()) {
      (*this)(tag, std::string_view{reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)});
    } else if constexpr (!std::is_arithmetic_v<Item>) {
      start(tag, Wire::bytes).varint(items.size() * Item::row_bytes);
      char* row = out_->extend(items.size() * Item::row_bytes);
      for (Item item : items) {
        RowBits<Item::row_bytes, false> bits;
        item.code(bits);
        bits.copy_to(std::exchange(row, row + Item::row_bytes));
      }
    }
  }

  /// The caller writes the value.
  ByteWriter& start(unsigned tag, Wire wire) {
    out_->varint((tag * 8) + static_cast<unsigned>(wire));
    return *out_;
  }

 private:
  ByteWriter* out_;
};

template <class Value> std::string to_bytes(const Value& value) {
  std::string bytes;
  ByteWriter out{bytes};
  FieldWriter{out}(0, value);
  return bytes;
}

}  // namespace recalld
