#pragma once

#include "lib/engine/router.hpp"

namespace recalld {

/// Shares `join_memory` out among the models.
class MemoryBudget {
 public:
  explicit MemoryBudget(Router& router) : router_(&router) {}

  /// Lets the index grow in large steps, if what grows with this batch is mostly memory that could be given up.
  void prepare_for(const Batch& batch);
  void make_room();
  void widen_samples();

  template <class Fields> void persist(Fields& fields) {
    fields(1, sweeping_);
    fields(2, widened_at_);
    if constexpr (Fields::loading) require(is_plausible(widened_at_), "the totals are out of range");
  }

 private:
  [[nodiscard]] double share(std::size_t bytes) const;
  [[nodiscard]] double waiting_share() const;
  void start_sweep();

  Router* router_;
  /// The model whose records are being swept for room.
  std::optional<std::string> sweeping_;
  Millis widened_at_ = 0;
};

}  // namespace recalld
