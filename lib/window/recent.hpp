#pragma once

#include <vector>

#include "lib/stats/summary.hpp"

namespace recalld {

/// The last examples themselves, for count windows. An example's way out can then leave no rounding behind.
class Recent {
 public:
  /// The low bits of a slot's number, which is all that the join has room to remember.
  using Hint = std::uint16_t;
  static constexpr std::size_t hints = 512;

  void set_capacity(std::size_t capacity) { capacity_ = capacity; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  Hint add(const Example& example);
  /// Does nothing if the example has left already.
  void remove(const Example& example, std::optional<Hint> hint);
  void add_newest(std::size_t count, Subject subject, bool scores, Summary& summary) const;

  template <class Archive> void serialize(Archive& archive) { archive(slots_, oldest_, capacity_); }

 private:
  /// The slots form a circle, in order of age. Empty ones come first, to be used first.
  struct Slot {
    ExampleCore core;
    std::vector<double> scores;
    std::vector<SegmentId> segments;
    std::uint32_t older = 0;
    std::uint32_t newer = 0;
    bool used = false;

    template <class Archive> void serialize(Archive& archive) { archive(core, scores, segments, older, newer, used); }
  };

  void link_as_oldest(std::uint32_t number);

  std::vector<Slot> slots_;
  std::uint32_t oldest_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace recalld
