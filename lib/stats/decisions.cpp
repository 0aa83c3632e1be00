#include "lib/stats/decisions.hpp"

namespace recalld {
namespace {

using Cell = Confusion::Cell;

Cell less(const Cell& whole, const Cell& part) {
  return {whole.weight - part.weight, whole.squares - part.squares, whole.examples - part.examples};
}

Share share(const Sum& part, const Cell& whole) { return {part.value(), whole.weight.value(), effective_size(whole)}; }

/// The sum over classes of the product of two shares of all weight.
template <class First, class Second> double agreement(const Decisions& decisions, First first, Second second) {
  double sum = 0;
  const double total = decisions.accuracy.whole;
  for (const auto& one : decisions.by_class) sum += (one.*first).whole / total * ((one.*second).whole / total);
  return sum;
}

std::vector<ClassId> ids_of(const Confusion& confusion) {
  std::vector<ClassId> ids;
  confusion.for_each([&](Confusion::Place place, const Cell&) {
    for (const ClassId id : {place.actual, place.predicted}) {
      while (id != no_class && ids.size() <= id) ids.push_back(static_cast<ClassId>(ids.size()));
    }
  });
  return ids;
}

}  // namespace

Decisions::Decisions(const Confusion& confusion) : Decisions(confusion, ids_of(confusion)) {}

Decisions::Decisions(const Confusion& confusion, std::span<const ClassId> classes) {
  struct Margins {
    Cell support;
    Cell actual;
    Cell predicted;
    Sum hits;
    bool listed = false;
  };
  std::vector<Margins> margins(classes.empty() ? 0 : std::ranges::max(classes) + std::size_t{1});
  for (const ClassId id : classes) margins[id].listed = true;
  const auto is_listed = [&](ClassId id) { return id < margins.size() && margins[id].listed; };
  Cell all;
  Cell decided;
  Sum hits;
  confusion.for_each([&](Confusion::Place place, const Cell& cell) {
    all += cell;
    if (!is_listed(place.actual)) return;
    margins[place.actual].support += cell;
    if (!is_listed(place.predicted)) return;
    decided += cell;
    margins[place.actual].actual += cell;
    margins[place.predicted].predicted += cell;
    if (place.actual != place.predicted) return;
    margins[place.actual].hits += cell.weight;
    hits += cell.weight;
  });

  examples = all.examples;
  accuracy = share(hits, decided);
  by_class.reserve(classes.size());
  for (const ClassId id : classes) {
    const Margins& one = margins[id];
    const Cell negatives = less(decided, one.actual);
    by_class.push_back({id, share(one.hits, one.actual), share(one.hits, one.predicted),
                        share(negatives.weight - (one.predicted.weight - one.hits), negatives),
                        one.support.weight.value(), effective_size(one.support),
                        effective_size(less(all, one.support))});
  }
}

Decisions Decisions::of(const Confusion& confusion, std::span<const ClassId> classes, Task task) {
  if (!task.is_binary()) return {confusion, classes};
  const ClassId rest = task.positive == 0 ? 1 : 0;
  const auto side = [&](ClassId id) { return id == task.positive || id == no_class ? id : rest; };
  Confusion sides;
  confusion.for_each(
      [&](Confusion::Place place, const Cell& cell) { sides.add({side(place.actual), side(place.predicted)}, cell); });
  return {sides, std::array{rest, task.positive}};
}

Share Decisions::caught(Task task) const {
  if (!task.is_binary()) return accuracy;
  const auto found = std::ranges::find(by_class, task.positive, &ClassDecisions::id);
  return found == by_class.end() ? Share{} : found->recall;
}

Figure Decisions::majority_accuracy() const {
  double largest = 0;
  for (const auto& one : by_class) largest = std::max(largest, one.recall.whole);
  return ratio(largest, accuracy.whole);
}

Figure Decisions::mcc() const {
  if (accuracy.whole <= 0) return std::nullopt;
  constexpr auto actual = &ClassDecisions::recall;
  constexpr auto predicted = &ClassDecisions::precision;
  return ratio((accuracy.part / accuracy.whole) - agreement(*this, actual, predicted),
               std::sqrt((1 - agreement(*this, actual, actual)) * (1 - agreement(*this, predicted, predicted))));
}

Figure Decisions::kappa() const {
  if (accuracy.whole <= 0) return std::nullopt;
  const double chance = agreement(*this, &ClassDecisions::recall, &ClassDecisions::precision);
  return ratio((accuracy.part / accuracy.whole) - chance, 1 - chance);
}

}  // namespace recalld
