#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "lib/join/ring.hpp"

namespace recalld {

/// The records of one id, in order of time. It lasts until the table is next asked or changed.
struct History {
  std::span<const Ref> refs;
  std::size_t predictions = 0;
  /// The records whose lines stated no time.
  std::size_t untimed = 0;

  [[nodiscard]] std::size_t outcomes() const { return refs.size() - predictions; }
};

/// One model's records, by id and by age. Records come and go only through it.
///
/// An id with a few records has them in the index, and they are sorted when asked for. A longer history would crowd the
/// index, so it is kept apart, in order.
class Table {
 public:
  explicit Table(Index& index) : index_(&index), ring_(index) {}

  [[nodiscard]] Ring& ring() { return ring_; }
  [[nodiscard]] const Ring& ring() const { return ring_; }
  [[nodiscard]] Record& operator[](Ref ref) const { return ring_[ref]; }

  [[nodiscard]] History find(std::uint64_t key);
  /// Where in a history a record that arrives now would stand.
  [[nodiscard]] std::size_t place_of(const Record& record, const History& history) const;
  /// `held` is the number of records that its id has already.
  Ref insert(const Record& record, std::size_t held) {
    const Ref ref = ring_.append(record);
    link(ref, held);
    return ref;
  }
  void erase(Ref ref);
  /// Takes every record out of the index, before the table is destroyed.
  void clear();
  /// As `Ring::sweep`.
  bool sweep(const std::function<void(Ref)>& visit);
  /// Puts the histories in order again, after times have changed.
  void sort();

  template <class Fields> void persist(Fields& fields) {
    fields(1, ring_);
    if constexpr (Fields::loading) link_all();
  }

 private:
  static constexpr std::size_t most_in_index = 6;

  struct LongHistory {
    std::vector<Ref> refs;
    std::size_t predictions = 0;
    std::size_t untimed = 0;
  };

  [[gnu::noinline]] void sort(std::span<Ref> refs) const;
  [[nodiscard]] LongHistory* long_history(std::uint64_t key) {
    if (long_.empty()) return nullptr;
    const auto found = long_.find(key);
    return found == long_.end() ? nullptr : &found->second;
  }
  void link(Ref ref, std::size_t held) {
    if (held == 0) [[likely]] {
      index_->insert(ring_[ref].key, ref);
    } else {
      link_another(ref, held);
    }
  }
  [[gnu::noinline]] void link_another(Ref ref, std::size_t held);
  void link_all();

  Index* index_;
  Ring ring_;
  boost::unordered_flat_map<std::uint64_t, LongHistory> long_;
  std::array<Ref, most_in_index> found_{};
};

}  // namespace recalld
