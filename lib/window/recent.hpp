#pragma once

#include <vector>

#include "lib/stats/summary.hpp"

namespace recalld {

/// The last examples themselves, for count windows. An example's way out can then leave no rounding behind.
class Recent {
 public:
  void set_capacity(std::size_t capacity) { capacity_ = capacity; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  void add(const Example& example);
  // These do nothing if the old example has left already.
  void remove(const ExampleCore& old);
  void replace(const ExampleCore& old, const ExampleCore& example);

  void add_newest(std::size_t count, Subject subject, bool scores, Summary& summary) const;

  template <class Fields> void persist(Fields& fields) {
    fields.objects(1, slots_.size(), [&](std::size_t number) {
      // Most slots are used, and stand between their neighbours.
      const auto own = static_cast<std::uint32_t>(number);
      const Slot usual{.older = own - 1, .newer = own + 1, .used = true};
      Slot& slot = Fields::loading ? slots_.emplace_back(usual) : slots_[number];
      Lists loaded;
      Lists& lists = number < lists_.size() ? lists_[number] : loaded;
      fields(1, slot.core);
      if (Fields::loading || !lists.scores.empty()) fields.rows(2, lists.scores);
      if (Fields::loading || !lists.segments.empty()) fields.rows(3, lists.segments);
      fields.sparse(4, slot.older, usual.older);
      fields.sparse(5, slot.newer, usual.newer);
      fields.sparse(6, slot.used, usual.used);
      if (Fields::loading) set_lists(number, loaded.scores, loaded.segments);
    });
    fields(2, oldest_);
    fields(3, capacity_);
  }
  /// Throws FormatError.
  void check() const;

 private:
  static constexpr std::uint32_t no_slot = ~std::uint32_t{0};

  /// The slots form a circle, in order of age. Empty ones come first, to be used first.
  struct Slot {
    ExampleCore core;
    std::uint32_t older = 0;
    std::uint32_t newer = 0;
    std::uint32_t next_in_bucket = no_slot;
    bool used = false;
  };
  struct Lists {
    std::vector<double> scores;
    std::vector<SegmentId> segments;
  };

  std::uint32_t& bucket_of(const ExampleCore& example) {
    return buckets_[(example.key + example.stamp) & (buckets_.size() - 1)];
  }
  void index(std::uint32_t number);
  void unindex(std::uint32_t number);
  /// `no_slot` if it is not there.
  std::uint32_t find(const ExampleCore& example);
  void link_as_oldest(std::uint32_t number);
  [[nodiscard]] const Lists& lists_of(std::size_t number) const;
  void set_lists(std::size_t number, std::span<const double> scores, std::span<const SegmentId> segments);

  std::vector<Slot> slots_;
  /// By slot, as far as any has had them.
  std::vector<Lists> lists_;
  /// A hash table of the used slots. Many streams have no corrections, so it is made at the first.
  std::vector<std::uint32_t> buckets_;
  std::uint32_t oldest_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace recalld
