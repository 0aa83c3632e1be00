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

  template <class Archive> void save(Archive& archive) const {
    archive(slots_.size());
    for (std::size_t number = 0; number < slots_.size(); ++number) transfer(archive, slots_[number], lists_of(number));
    archive(oldest_, capacity_);
  }
  template <class Archive> void load(Archive& archive) {
    slots_.resize(archive.length());
    Lists lists;
    for (std::size_t number = 0; number < slots_.size(); ++number) {
      transfer(archive, slots_[number], lists);
      set_lists(number, lists.scores, lists.segments);
    }
    archive(oldest_, capacity_);
  }
  /// Throws FormatError.
  void check() const;

 private:
  /// The slots form a circle, in order of age. Empty ones come first, to be used first.
  struct Slot {
    [[no_unique_address]] ExampleCore core;
    bool used = false;
    std::uint32_t older = 0;
    std::uint32_t newer = 0;
  };
  struct Lists {
    std::vector<double> scores;
    std::vector<SegmentId> segments;
  };

  static void transfer(auto& archive, auto& slot, auto& lists) {
    archive(slot.core, lists.scores, lists.segments, slot.older, slot.newer, slot.used);
  }
  void link_as_oldest(std::uint32_t number);
  [[nodiscard]] const Lists& lists_of(std::size_t number) const;
  void set_lists(std::size_t number, std::span<const double> scores, std::span<const SegmentId> segments);

  std::vector<Slot> slots_;
  /// By slot, as far as any has had them.
  std::vector<Lists> lists_;
  std::uint32_t oldest_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace recalld
