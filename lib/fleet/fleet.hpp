#pragma once

#include "lib/evaluate/drop_monitor.hpp"

namespace recalld {

/// Merges the summaries of shards into one view, and runs the drop test on all their positives together.
class Fleet {
 public:
  /// A shard that has said nothing for this long is stale.
  static constexpr Millis stale_after = 45 * second;

  Fleet();
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;
  ~Fleet();

  /// Takes a shard's latest summary. Throws FormatError.
  void receive(std::string_view summary);
  /// Tests the positives that have come since the last call. Returns whether there were any.
  bool test(Instant now);
  bool accept(const std::string& model, const std::optional<std::string>& version, Instant now);
  [[nodiscard]] View view(Instant now, const std::optional<std::string>& only = {}) const;

  /// The drop tests, which are all that cannot be had from the shards again.
  [[nodiscard]] std::string save() const;
  void load(std::string_view bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace recalld
