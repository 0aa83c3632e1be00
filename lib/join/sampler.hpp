#pragma once

#include "lib/join/forgetter.hpp"
#include "lib/join/matcher.hpp"
#include "lib/join/sample.hpp"

namespace recalld {

/// What a full join gives up: first remembered pairs, then all but a sample of ids.
///
/// Each record carries the narrowest sample that it has been through, and counts for the inverse of that ratio. Whether
/// it survives depends on its hash alone, never on its label or how soon that comes, so ratios stay unbiased.
class Sampler {
 public:
  Sampler(Ledger& ledger, Matcher& matcher, Forgetter& forgetter)
      : ledger_(&ledger), table_(&ledger.table()), matcher_(&matcher), forgetter_(&forgetter) {}

  [[nodiscard]] unsigned level() const { return level_; }
  [[nodiscard]] double ratio() const { return sample_ratio_at(level_); }
  [[nodiscard]] bool admits(std::uint64_t key) const { return level_ == 0 || is_sampled(key, ratio()); }
  /// A prediction has found this outcome waiting for it.
  void note_early(const Record& outcome);

  void narrow() { level_ = std::min(level_ + 1, last_sample_level); }
  void widen(unsigned steps);
  void start_sweep();
  /// Frees what it can of one chunk. False once the sweep is through.
  bool sweep();

  /// The memory of what cannot be forgotten, and of the rest.
  [[nodiscard]] std::size_t waiting_bytes() const;
  [[nodiscard]] std::size_t spare_bytes() const { return table_->ring().bytes() - waiting_bytes(); }

  template <class Fields> void persist(Fields& fields) {
    fields(1, level_);
    fields(2, thinning_);
    fields(3, early_outcome_at_);
  }
  /// Throws FormatError.
  void check() const;

 private:
  static constexpr unsigned most_thinning = 40;

  Ledger* ledger_;
  Table* table_;
  Matcher* matcher_;
  Forgetter* forgetter_;
  unsigned level_ = 0;
  /// The drop test sees one in two to this power of the sample.
  unsigned thinning_ = 0;
  std::optional<Millis> early_outcome_at_;
};

}  // namespace recalld
