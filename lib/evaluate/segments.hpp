#pragma once

#include <map>

#include "lib/base/names.hpp"
#include "lib/event/batch.hpp"
#include "lib/stats/example.hpp"

namespace recalld {

/// Numbers one model's segment values, as batches spell them.
class Segments {
 public:
  static constexpr std::string_view overflow = "__other__";

  /// A value past the limit is `__other__`; a name past it has no id.
  std::optional<SegmentId> intern(std::string_view entry, const Limits& limits) {
    if (const auto id = entries_.find(entry)) return static_cast<SegmentId>(*id);
    const auto [name, value] = segment_parts(entry);
    auto count = values_.find(name);
    if ((count == values_.end() && values_.size() >= limits.segment_names) || entries_.size() >= 65535)
      return std::nullopt;
    if (count == values_.end()) count = values_.emplace(name, 0).first;
    if (value != overflow && count->second < limits.segment_values) {
      ++count->second;
      return static_cast<SegmentId>(entries_.intern(entry));
    }
    std::string other;
    spell_segment(other, name, overflow);
    return static_cast<SegmentId>(entries_.intern(other));
  }

  [[nodiscard]] const std::vector<std::string>& entries() const { return entries_.all(); }

  template <class Fields> void persist(Fields& fields) {
    fields(1, entries_);
    fields(2, values_);
  }
  void check() const { require(std::ranges::all_of(entries(), is_segment_entry), "a segment's name is not whole"); }

 private:
  Names entries_;
  std::map<std::string, std::uint64_t, std::less<>> values_;
};

}  // namespace recalld
