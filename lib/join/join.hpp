#pragma once

#include "lib/join/admission.hpp"

namespace recalld {

/// Where one model's predictions meet their outcomes. What comes of that goes into a buffer of changes.
class Join {
 public:
  /// `clock` is the engine's, and is read at each call.
  Join(Index& index, Changes& changes, const Clock& clock) : table_(index), ledger_(table_, changes, rules_, clock) {}
  Join(const Join&) = delete;
  Join& operator=(const Join&) = delete;
  ~Join() = default;

  void set_rules(const JoinRules& rules);
  template <class Event> [[nodiscard]] Admission::Fate add(const Event& event) { return admission_.add(event); }
  void shift(const ClockShift& shift);
  /// Gives a record its last label and counts what it waited for in vain, as at the end of a file. It stays, for its
  /// turn.
  void finish(Ref ref);

  [[nodiscard]] Table& table() { return table_; }
  [[nodiscard]] Ledger& ledger() { return ledger_; }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  [[nodiscard]] Schedule& schedule() { return schedule_; }
  [[nodiscard]] Sampler& sampler() { return sampler_; }
  [[nodiscard]] const Sampler& sampler() const { return sampler_; }

  template <class Fields> void persist(Fields& fields) {
    fields(1, table_);
    fields(2, ledger_.counts);
    fields(3, schedule_);
    fields(4, sampler_);
    fields(5, knows_rounds_);
  }
  /// For a join that was loaded. Throws FormatError unless its records are of those versions, and that many classes.
  void check(const std::function<bool(std::size_t)>& has_version, std::size_t classes);
  /// Throws std::logic_error if the records and what is derived from them disagree. It reads them all.
  void verify();

 private:
  void retime(const JoinRules& rules);
  void adopt_old_records();

  JoinRules rules_;
  bool has_rules_ = false;
  /// False for records that were saved before there were rounds.
  bool knows_rounds_ = true;
  Table table_;
  Ledger ledger_;
  Matcher matcher_{ledger_};
  Forgetter forgetter_{ledger_};
  Schedule schedule_{ledger_, matcher_, forgetter_};
  Sampler sampler_{ledger_, matcher_, forgetter_};
  Admission admission_{ledger_, matcher_, forgetter_, schedule_, sampler_};
};

}  // namespace recalld
