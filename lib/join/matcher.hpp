#pragma once

#include "lib/join/ledger.hpp"

namespace recalld {

/// Brings the records of one id into line with the rules of rounds.
class Matcher {
 public:
  explicit Matcher(Ledger& ledger) : ledger_(&ledger), table_(&ledger.table()) {}

  /// Gives an inline outcome a record of its own, as it needs before its id gets another.
  void split_outcomes(std::uint64_t key);
  /// An id has got a record, or one of its predictions has changed. `changed` is that record.
  void resolve(Ref changed);
  /// The same for a whole id. With `settles`, its predictions also settle, once they have their labels.
  void resolve_all(std::uint64_t key, bool settles);
  /// Takes back what the outcomes of an id have done, and marks its records as fresh.
  void reopen(std::uint64_t key);
  /// Notes on the records the pairs that the windows hold already.
  void note_pairs(std::uint64_t key);

  /// The label that a prediction has if no outcome gives it one.
  [[nodiscard]] ClassId own_label(Ref ref) const;

 private:
  /// Applies the rules to a history, or to whole rounds of one.
  void load(std::span<const Ref> refs);
  void apply(bool settles);
  void count_outcome(std::size_t place);
  void note_signs(std::size_t place, JoinResult result);
  /// The rival's counted prediction of the same round and label that is nearest in time.
  template <class Visit> void for_each_partner(const Visit& visit) const;

  Ledger* ledger_;
  Table* table_;
  // The history in hand.
  std::vector<Ref> refs_;
  std::vector<RoundEvent> events_;
  /// By outcome: the most telling thing that it did to a prediction.
  std::vector<JoinResult> effects_;
  bool comes_back_ = false;
};

}  // namespace recalld
