#include "lib/evaluate/counting.hpp"

namespace recalld {
namespace {

using Kind = Change::Kind;

void add_weight(Confusion& confusion, const Example& example, double weight) {
  confusion.add({example.actual, example.predicted}, Confusion::Cell::of(weight));
}

void recount(const Change& change, Version& version, const Clock& clock) {
  const Example& example = change.example;
  const Example before = change.example_before();
  Counters& counters = version.counters.write();
  if (change.is_counted && before.actual == example.actual && change.in_place) {
    const double gain = example.weight - before.weight;
    if (gain != 0) add_weight(gain > 0 ? counters.examples : counters.retractions, example, std::abs(gain));
  } else {
    const bool withdrawn = change.kind == Kind::withdrawn;
    add_weight(withdrawn ? counters.examples : counters.retractions, before,
               withdrawn ? -before.weight : before.weight);
    if (change.is_counted) add_weight(counters.examples, example, example.weight);
  }

  if (change.in_place) {
    version.examples.replace(before, example, clock);
    return;
  }
  version.examples.remove(before, clock);
  if (change.is_counted) version.examples.add(example, clock);
}

}  // namespace

void count_changes(const Changes& changes, Versions& versions, const Clock& clock) {
  for (const Example& prediction : changes.predictions) {
    Version& version = versions[prediction.version];
    if (prediction.predicted != no_class) version.counters.write().add_predictions(prediction.predicted, 1);
    version.predictions.add(prediction, clock);
  }
  for (const Change& change : changes.examples) {
    Version& version = versions[change.example.version];
    if (change.is_counted) version.active_at = clock.uptime;
    if (change.was_counted) [[unlikely]] {
      recount(change, version, clock);
    } else if (change.is_counted) {
      add_weight(version.counters.write().examples, change.example, change.example.weight);
      version.examples.add(change.example, clock);
    }
  }
  for (const auto& [pair, added] : changes.pairs) {
    auto& windows = versions[pair.version].pairs;
    if (windows) added ? windows->add(pair, clock) : windows->remove(pair, clock);
  }
}

void note_misses(const Changes& changes, Versions& versions, const Batch& batch, Task task) {
  for (const Change& change : changes.examples) {
    const Example& example = change.example;
    if (change.kind == Kind::settled || change.kind == Kind::reweighed) continue;
    RecentMisses& misses = versions[example.version].misses;
    if (change.kind == Kind::corrected || change.kind == Kind::withdrawn) misses.remove(example);
    if (example.actual == example.predicted || !task.covers(example.actual)) continue;
    const std::string_view id = batch.id_of(change.event);
    if (example.actual != no_class && example.predicted != no_class && !id.empty() && id.size() <= longest_name)
      misses.add(id, example);
  }
}

}  // namespace recalld
