#pragma once

// Tagged fields: how state, commands and shard summaries are stored.
//
// A type lists its members once, for both directions, under rising tags:
//
//   template <class Fields> void persist(Fields& fields) {
//     fields(1, confusion);
//     fields(4, top_k_hits);
//   }
//
// A field that the data lacks keeps its default, and one that the type lacks is skipped. So a new field needs only a
// new tag. A tag is never used again for something else.

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

namespace recalld {

/// A value starts with a varint of its tag times 8 plus one of these. The items of a list have the tag 0.
enum class Wire : std::uint8_t {
  /// Ends an object. In a list, it is an item with no value.
  nothing,
  natural,
  /// In zigzag code.
  integer,
  /// Eight bytes.
  real,
  /// A length and the bytes.
  bytes,
  /// Fields, up to `nothing`.
  object,
  /// A count and the items.
  list,
};

namespace wire {

template <class Value>
concept Optional = std::is_same_v<Value, std::optional<typename Value::value_type>>;
/// Stored as the value that it wraps.
template <class Value>
concept CopyOnWrite = requires(Value value) { value.lend(); };
/// Stored as an object with the tags 1 and 2.
template <class Value>
concept Pair = requires(Value value) { value.second; };
template <class Value>
concept Map = requires { typename Value::mapped_type; };
template <class Value>
concept List = requires(Value value) { value.begin(); };
/// Left out while it is zero, which must be its default.
template <class Value>
concept Sparse = requires(Value value) { value.is_zero(); };

}  // namespace wire
}  // namespace recalld
