#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "lib/base/text.hpp"
#include "lib/event/row.hpp"

namespace recalld {

/// A layout's bindings as a tree of JSON keys.
class JsonKey {
 public:
  static JsonKey root_of(const Layout& layout) {
    JsonKey root;
    for (const auto& [path, cell] : layout.bindings) {
      // A dotted path is also a key of its own, as in flattened records.
      root.child(path).bind(cell);
      if (path.find('.') == std::string::npos) continue;
      JsonKey* key = &root;
      for (const auto& part : split(path, '.')) key = &key->child(part);
      key->bind(cell);
    }
    return root;
  }

  /// The child whose name and closing quote `text` starts with. The text must be padded.
  [[nodiscard]] const JsonKey* find_in(const char* text) const {
    std::uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    for (std::uint32_t number = chains_[chain_of(text)]; number != 0;) {
      const JsonKey& key = children_[number - 1];
      if ((word & key.mask_) == key.start_ &&
          (key.closed_.size() <= sizeof word || std::memcmp(text, key.closed_.data(), key.closed_.size()) == 0)) {
        return &key;
      }
      number = key.next_in_chain_;
    }
    return nullptr;
  }

  [[nodiscard]] const JsonKey* find(std::string_view name) const {
    const auto found = std::ranges::find(children_, std::string{name} + '"', &JsonKey::closed_);
    return found == children_.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool has_children() const { return !children_.empty(); }
  /// The cells that its value fills.
  [[nodiscard]] const std::vector<std::size_t>& cells() const { return cells_; }
  [[nodiscard]] bool fills(Field field) const { return std::ranges::count(cells_, cell_of(field)) > 0; }

 private:
  static constexpr std::size_t chain_count = 64;

  static std::size_t chain_of(const char* text) {
    return (static_cast<unsigned char>(text[0]) + (static_cast<unsigned char>(text[1]) * std::size_t{5})) % chain_count;
  }

  void bind(std::size_t cell) { cells_.push_back(cell); }

  JsonKey& child(const std::string& name) {
    if (const JsonKey* found = find(name)) return children_[static_cast<std::size_t>(found - children_.data())];
    JsonKey& key = children_.emplace_back();
    key.closed_ = name + '"';
    const std::size_t length = std::min(key.closed_.size(), sizeof start_);
    std::memcpy(&key.start_, key.closed_.data(), length);
    std::memset(&key.mask_, 0xFF, length);
    key.next_in_chain_ =
        std::exchange(chains_[chain_of(key.closed_.c_str())], static_cast<std::uint32_t>(children_.size()));
    return key;
  }

  /// With its closing quote, as it stands in the text.
  std::string closed_;
  /// Its first eight bytes, which settle most comparisons.
  std::uint64_t start_ = 0;
  std::uint64_t mask_ = 0;
  std::vector<std::size_t> cells_;
  std::vector<JsonKey> children_;
  /// Children are chained by their first two bytes, and numbered from 1.
  std::array<std::uint32_t, chain_count> chains_{};
  std::uint32_t next_in_chain_ = 0;
};

}  // namespace recalld
