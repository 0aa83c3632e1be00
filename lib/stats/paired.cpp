#include "lib/stats/paired.hpp"

#include "lib/stats/decisions.hpp"

namespace recalld {
namespace {

using Place = Confusion::Place;
using Cell = Confusion::Cell;

/// One version's recall or precision, and how far a unit of weight in each cell moves it.
class Side {
 public:
  Side(const Confusion& pairs, ClassId Place::* decision, bool of_recall, std::span<const ClassId> classes, Task task)
      : decision_(decision), of_recall_(of_recall) {
    Confusion own;
    pairs.for_each([&](Place place, const Cell& cell) { own.add({place.actual, place.*decision}, cell); });
    const auto decisions = Decisions::of(own, classes, task);
    value_ = of_recall ? decisions.recall(task) : decisions.precision(task);
    for (const auto& one : decisions.by_class) {
      const Share& share = of_recall ? one.recall : one.precision;
      if (share.whole > 0 && task.covers(one.id)) shares_[one.id] = share;
    }
  }

  [[nodiscard]] Figure value() const { return value_; }

  [[nodiscard]] double effect(Place place) const {
    const auto found = shares_.find(of_recall_ ? place.actual : place.*decision_);
    if (found == shares_.end()) return 0;
    const Share& share = found->second;
    return ((place.actual == place.*decision_ ? 1 : 0) - (share.part / share.whole)) / share.whole /
           static_cast<double>(shares_.size());
  }

 private:
  ClassId Place::* decision_;
  bool of_recall_;
  Figure value_;
  std::map<ClassId, Share> shares_;
};

std::optional<Interval> difference(const Confusion& pairs, bool of_recall, std::span<const ClassId> classes,
                                   Task task) {
  const Side own{pairs, &Place::predicted, of_recall, classes, task};
  const Side rival{pairs, &Place::rival, of_recall, classes, task};
  const Figure first = own.value();
  const Figure second = rival.value();
  if (!first || !second) return std::nullopt;
  double variance = 0;
  pairs.for_each([&](Place place, const Cell& cell) {
    variance += cell.squares.value() * std::pow(own.effect(place) - rival.effect(place), 2);
  });
  return normal(*first - *second, variance, -1, 1);
}

}  // namespace

Comparison::Comparison(const Summary& pairs, std::span<const ClassId> classes, Task task) {
  const Confusion& confusion = pairs.overall.confusion;
  Sum differing;
  Sum decided;
  confusion.for_each([&](Place place, const Cell& cell) {
    examples += cell.examples;
    if (place.predicted != no_class && place.rival != no_class) decided += cell.weight;
    if (place.predicted != place.rival) differing += cell.weight;
  });
  disagreement = ratio(differing.value(), decided.value());
  recall = difference(confusion, true, classes, task);
  precision = difference(confusion, false, classes, task);

  const double weight = pairs.overall.scored.value();
  if (const Figure mean = ratio(pairs.overall.log_loss.value(), weight)) {
    const auto [squares, first, second] =
        std::array{pairs.loss_moments[0].value(), pairs.loss_moments[1].value(), pairs.loss_moments[2].value()};
    log_loss = normal(*mean, (second - (2 * *mean * first) + (*mean * *mean * squares)) / (weight * weight), -40, 40);
  }
}

}  // namespace recalld
