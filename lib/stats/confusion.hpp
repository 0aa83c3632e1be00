#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "lib/base/sum.hpp"
#include "lib/stats/example.hpp"

namespace recalld {

/// Examples by actual and predicted class; for pairs, by the rival's prediction too.
class Confusion {
 public:
  struct Place {
    ClassId actual = 0;
    ClassId predicted = 0;
    ClassId rival = 0;

    auto operator<=>(const Place&) const = default;
    template <class Fields> void persist(Fields& fields) {
      fields(1, actual);
      fields(2, predicted);
      fields(3, rival);
    }
  };

  struct Cell {
    Sum weight;
    /// Of the weights, for the effective sample size.
    CompensatedSum squares;
    std::int64_t examples = 0;

    Cell& operator+=(const Cell& other) {
      weight += other.weight;
      squares += other.squares;
      examples += other.examples;
      return *this;
    }
    /// A negative weight takes an example out.
    static Cell of(double weight, double square_factor = 1) {
      return {Sum{weight}, CompensatedSum{weight * std::abs(weight) * square_factor}, weight < 0 ? -1 : 1};
    }

    template <class Fields> void persist(Fields& fields) {
      fields(1, weight);
      fields(2, squares);
      fields(3, examples);
    }
  };

  [[gnu::always_inline]] void add(Place place, const Cell& cell) {
    const bool binary = (place.actual | place.predicted | (place.rival * 2)) <= 1;
    (binary ? binary_[(place.actual * 2U) + place.predicted] : other(place)) += cell;
  }

  /// Calls `visit(place, cell)` for each cell that holds an example, in no fixed order.
  template <class Visit> void for_each(const Visit& visit) const {
    for (std::size_t index = 0; index < binary_.size(); ++index) {
      if (binary_[index].examples > 0)
        visit(Place{static_cast<ClassId>(index / 2), static_cast<ClassId>(index % 2)}, binary_[index]);
    }
    for (const auto& [key, cell] : others_) {
      if (cell.examples > 0)
        visit(Place{static_cast<ClassId>(key >> 32), static_cast<ClassId>(key >> 16), static_cast<ClassId>(key)}, cell);
    }
  }

  [[nodiscard]] Cell total() const {
    Cell total;
    for_each([&](Place, const Cell& cell) { total += cell; });
    return total;
  }

  template <class Fields> void persist(Fields& fields) {
    std::vector<std::pair<Place, Cell>> cells;
    for_each([&](Place place, const Cell& cell) { cells.emplace_back(place, cell); });
    fields(1, cells);
    if constexpr (Fields::loading) {
      *this = {};
      for (const auto& [place, cell] : cells) add(place, cell);
    }
  }

 private:
  [[gnu::noinline]] Cell& other(Place place) {
    return others_[(std::uint64_t{place.actual} << 32) | (std::uint64_t{place.predicted} << 16) | place.rival];
  }

  std::array<Cell, 4> binary_{};
  boost::unordered_flat_map<std::uint64_t, Cell> others_;
};

}  // namespace recalld
