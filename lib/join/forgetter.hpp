#pragma once

#include "lib/join/ledger.hpp"

namespace recalld {

/// Takes records out of a join, so that those that stay go on meaning what they did.
class Forgetter {
 public:
  explicit Forgetter(Ledger& ledger) : ledger_(&ledger), table_(&ledger.table()) {}

  /// Forgets a prediction and those before it, unless they are of its own round and still wait. Its outcomes go with
  /// the last prediction of its round.
  void forget(Ref prediction);
  /// Ends the wait of one record, whatever else its id has.
  void end_wait(Ref ref);
  /// An id has left the sample. What it had counted for good stays in the windows.
  [[gnu::noinline]] void shed(std::uint64_t key);

 private:
  Ledger* ledger_;
  Table* table_;
  std::vector<Ref> leaving_;
};

}  // namespace recalld
