#pragma once

#include "lib/join/changes.hpp"
#include "lib/join/join_counts.hpp"
#include "lib/join/join_rules.hpp"
#include "lib/join/table.hpp"

namespace recalld {

struct Label {
  Record::Source source = Record::Source::none;
  ClassId actual = no_class;
  Instant time = no_time;
  double weight = 1;
  std::uint16_t repeat = 1;
};

/// Makes every change to a single record, and with it emits the change and keeps the counts. So what was added to the
/// windows is what is later taken out.
class Ledger {
 public:
  Ledger(Table& table, Changes& changes, const JoinRules& rules, const Clock& clock)
      : table_(&table), ring_(&table.ring()), changes_(&changes), rules_(&rules), clock_(&clock) {}

  [[nodiscard]] Table& table() const { return *table_; }
  [[nodiscard]] Changes& changes() const { return *changes_; }
  [[nodiscard]] const JoinRules& rules() const { return *rules_; }
  [[nodiscard]] const Clock& clock() const { return *clock_; }

  /// Its lists last until the next call on the table.
  void read(Ref ref, Example& example) const;
  /// Whether a prediction of that time and age is old enough to be judged.
  [[nodiscard]] bool is_due(Instant time, Millis age) const;

  /// `held` is the number of records that its id has already.
  Ref insert(const Record& record, std::size_t held);
  void erase(Ref ref);

  /// No label means the default, once it has settled. Returns what this means for the outcome that caused it, if
  /// anything.
  std::optional<JoinResult> relabel(Ref ref, Label label);
  /// Takes back a label from an outcome, as if that had never come.
  void withdraw(Ref ref);
  void settle(Ref ref);
  /// Makes it stand for those that a sample of that level leaves out; with no level, for nothing.
  void reweigh(Ref ref, std::optional<unsigned> level);
  [[gnu::flatten]] void give_turn(Ref ref);
  void skip_turn(Ref ref);
  void set_unmatched(Ref ref, bool unmatched);

  enum class Pairing : std::uint8_t {
    emit,
    /// The windows are left as they are. A pair that is taken off the record stays in them, and is no longer corrected.
    record_only,
  };
  /// Pairs a counted prediction with that one of the rival's, or with none, in place of any other.
  [[gnu::noinline]] void pair(Ref ref, std::optional<Ref> rival, Pairing pairing);
  [[nodiscard]] bool is_paired(Ref ref) const { return ring_->get(ref, Extra::rival_decision) >= 0; }

  /// Where a counted example is in the windows.
  [[nodiscard]] Instant counted_at(Ref ref) const;
  /// Keeps it there, whatever its own times and the rules now say.
  void pin(Ref ref, Instant time) const;

  JoinCounts counts;
  [[nodiscard]] bool holds(VersionId version) const { return by_version_[version] > 0; }
  /// The records that cannot be forgotten yet, and the others that have not had their turn.
  [[nodiscard]] std::int64_t needed() const { return needed_; }
  [[nodiscard]] std::int64_t untested() const { return untested_; }
  /// Counts the records afresh. Returns whether the counts were right.
  bool recount();

 private:
  void account(bool unlabelled, bool remembered, bool tested, std::int64_t sign) {
    counts.waiting_predictions += unlabelled ? sign : 0;
    needed_ += remembered ? 0 : sign;
    untested_ += remembered && !tested ? sign : 0;
  }
  void account(const Record& record, std::int64_t sign) {
    counts.waiting_outcomes += record.unmatched ? sign : 0;
    account(record.is_prediction() && !record.labelled(), record.remembered(), record.tested, sign);
  }
  [[nodiscard]] Label default_for(const Record& record) const {
    return {Record::Source::default_actual, rules_->default_actual, record.time};
  }
  [[nodiscard]] Instant natural_time(Instant time, Instant label_time) const;
  [[nodiscard]] double weight_of(Ref ref, double label_weight, unsigned level) const;
  [[nodiscard]] Label label_of(Ref ref) const;
  /// Gives a prediction that label, state and sample level, and emits the difference.
  void change(Ref ref, Change::Kind kind, const Label& label, bool settled, unsigned level);
  void emit_pair(Ref ref, bool added);
  void count_match(Instant time, Instant label_time, int sign);

  Table* table_;
  Ring* ring_;
  Changes* changes_;
  const JoinRules* rules_;
  const Clock* clock_;
  std::array<std::int64_t, most_versions + 1> by_version_{};
  std::int64_t needed_ = 0;
  std::int64_t untested_ = 0;
};

}  // namespace recalld
