#pragma once

#include "lib/join/sampler.hpp"
#include "lib/join/schedule.hpp"

namespace recalld {

struct Outcome {
  std::uint64_t key = 0;
  ClassId actual = no_class;
  Instant time = no_time;
  bool stated = false;
  double weight = 1;
};

struct Prediction {
  /// Its `time` is as the event gave it. Without an id, its key must still be one of a kind.
  Example example;
  bool stated = false;
  bool has_id = false;
};

/// An event's way into a join: it is a duplicate, is shed, or gets a record.
class Admission {
 public:
  enum class Fate : std::uint8_t {
    /// The first event of its kind for its id.
    first,
    /// Its id has come back, or it is a duplicate.
    another,
    /// Its id has as many as the limit allows.
    too_many,
  };

  Admission(Ledger& ledger, Matcher& matcher, Forgetter& forgetter, Schedule& schedule, Sampler& sampler)
      : ledger_(&ledger),
        table_(&ledger.table()),
        matcher_(&matcher),
        forgetter_(&forgetter),
        schedule_(&schedule),
        sampler_(&sampler) {}

  [[nodiscard, gnu::flatten]] Fate add(const Prediction& prediction);
  [[nodiscard, gnu::flatten]] Fate add(const Outcome& outcome);

 private:
  [[nodiscard]] Record record_of(const Prediction& prediction) const;
  [[nodiscard]] Record record_of(const Outcome& outcome) const;
  /// Emits the prediction as one that has been made.
  const Example& announce(const Prediction& prediction);
  /// Takes one that no outcome can meet. False if it has to wait: to settle, or for its turn behind earlier ones.
  [[gnu::noinline]] bool pass_through(const Example& prediction, bool has_id);
  Ref insert(const Prediction& prediction, const Record& record, std::size_t held);
  [[gnu::noinline]] Fate add_to_history(const Prediction& prediction, History history);
  [[gnu::noinline]] Fate add_to_history(const Outcome& outcome, History history);

  [[nodiscard]] std::optional<Ref> duplicate_of(const Prediction& prediction, const History& history) const;
  void repeat(const Prediction& prediction, Ref ref);
  /// Drops the waiting outcomes whose class the model turned out not to have.
  History without_foreign_outcomes(History history);
  /// Readies a history for one more record, which must then be inserted and given to `resolve`.
  History make_way(History history, Record& record);
  void resolve(Ref ref);

  Ledger* ledger_;
  Table* table_;
  Matcher* matcher_;
  Forgetter* forgetter_;
  Schedule* schedule_;
  Sampler* sampler_;
};

}  // namespace recalld
