#pragma once

#include <limits>

#include "lib/persist/byte_io.hpp"
#include "lib/persist/row_bits.hpp"
#include "lib/persist/wire.hpp"

namespace recalld {

/// Has the calls of FieldWriter. Each throws FormatError for a field of another type.
class FieldReader {
 public:
  static constexpr bool loading = true;

  explicit FieldReader(ByteReader& in) : in_(&in) {}

  /// Reads a value that stands alone, or is an item of a list.
  template <class Value> void item(Value& value) { read(next_item(), value); }
  template <class Members> void item_object(const Members& members) { read_object(next_item(), members); }

  template <class Value> void operator()(unsigned tag, Value& value) {
    field(tag, [&](Wire wire) { read(wire, value); });
  }
  template <class Number> void sparse(unsigned tag, Number& value, std::type_identity_t<Number> /*usual*/ = {}) {
    (*this)(tag, value);
  }

  template <class Members> void object(unsigned tag, const Members& members) {
    field(tag, [&](Wire wire) { read_object(wire, members); });
  }

  template <class Members> void objects(unsigned tag, std::size_t /*count*/, const Members& members) {
    field(tag, [&](Wire wire) {
      const std::size_t count = list_length(wire);
      for (std::size_t index = 0; index < count; ++index) item_object([&] { members(index); });
    });
  }

  template <class Items> void rows(unsigned tag, Items& items) {
    field(tag, [&](Wire wire) {
      using Item = typename Items::value_type;
      expect(wire, Wire::bytes);
      const std::string_view bytes = in_->text();
      if constexpr (std::is_arithmetic_v<Item>) {
        items.resize(row_count(bytes, sizeof(Item)));
        bytes.copy(reinterpret_cast<char*>(items.data()), bytes.size());
      } else {
        items.resize(row_count(bytes, Item::row_bytes));
        const char* row = bytes.data();
        for (Item& item : items) {
          RowBits<Item::row_bytes, true> bits{std::exchange(row, row + Item::row_bytes)};
          item.code(bits);
        }
      }
    });
  }

 private:
  static void expect(Wire found, Wire wanted) { require(found == wanted, "a field is of another type"); }
  static std::size_t row_count(std::string_view bytes, std::size_t size) {
    require(bytes.size() % size == 0, "a row is not whole");
    return bytes.size() / size;
  }
  std::size_t list_length(Wire wire) {
    expect(wire, Wire::list);
    return in_->length();
  }
  Wire next_item() {
    const std::uint64_t start = in_->varint();
    require(start < 8, "an item has a tag");
    return static_cast<Wire>(start);
  }

  /// Skips the fields before `tag`, and calls `read` if that one is there.
  template <class Read> void field(std::uint64_t tag, const Read& read) {
    while (next_ != 0 && next_ / 8 <= tag) {
      const auto wire = static_cast<Wire>(next_ % 8);
      next_ / 8 == tag ? read(wire) : skip(wire, 0);
      next_ = in_->varint();
    }
  }

  template <class Members> void read_object(Wire wire, const Members& members) {
    expect(wire, Wire::object);
    next_ = in_->varint();
    members();
    field(std::numeric_limits<std::uint64_t>::max(), [](Wire) {});
  }

  void skip(Wire wire, int depth);

  template <class Number> Number number(Wire wire) {
    if constexpr (std::is_floating_point_v<Number>) {
      if (wire == Wire::real) return in_->plain<double>();
    }
    if (wire == Wire::integer) return static_cast<Number>(in_->zigzag());
    expect(wire, Wire::natural);
    return static_cast<Number>(in_->varint());
  }

  template <class Value> void read(Wire wire, Value& value) {
    if constexpr (std::is_enum_v<Value> || std::is_arithmetic_v<Value>) {
      value = number<Value>(wire);
    } else if constexpr (std::is_same_v<Value, std::string>) {
      expect(wire, Wire::bytes);
      value = in_->text();
    } else if constexpr (wire::Optional<Value>) {
      if (wire != Wire::nothing) read(wire, value.emplace());
    } else if constexpr (wire::CopyOnWrite<Value>) {
      read(wire, value.write());
    } else if constexpr (wire::Pair<Value>) {
      read_object(wire, [&] {
        (*this)(1, value.first);
        (*this)(2, value.second);
      });
    } else if constexpr (wire::List<Value>) {
      read_list(list_length(wire), value);
    } else {
      read_object(wire, [&] { value.persist(*this); });
    }
  }

  template <class List> void read_list(std::size_t count, List& list) {
    if constexpr (wire::Map<List>) {
      for (list.clear(); count > 0; --count) {
        std::pair<typename List::key_type, typename List::mapped_type> entry;
        item(entry);
        list.emplace_hint(list.end(), std::move(entry));
      }
    } else if constexpr (requires { list.clear(); }) {
      for (list.clear(); count > 0; --count) item(list.emplace_back());
    } else {
      // An array may have grown or shrunk since.
      for (std::size_t index = 0; index < count; ++index)
        index < list.size() ? item(list[index]) : skip(next_item(), 0);
    }
  }

  ByteReader* in_;
  /// The start of the next field of the object being read; 0 at its end.
  std::uint64_t next_ = 0;
};

template <class Value> Value from_bytes(std::string_view bytes) {
  Value value{};
  ByteReader in{bytes};
  FieldReader{in}.item(value);
  return value;
}

}  // namespace recalld
