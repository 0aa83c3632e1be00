#pragma once

#include "lib/base/bytes.hpp"
#include "lib/engine/command.hpp"
#include "lib/evaluate/intake.hpp"
#include "lib/evaluate/view.hpp"

namespace recalld {

/// Batches in, a view out. It has no clock, thread or file of its own; one thread at a time may use it.
class Engine {
 public:
  /// `seed` keys the hash of ids.
  explicit Engine(std::uint64_t seed);
  Engine(Engine&&) noexcept;
  Engine& operator=(Engine&&) noexcept;
  ~Engine();

  /// For `accept`, the receipt counts 1 as accepted if the model and version exist.
  Receipt run(const Command& command);
  /// The last tick left work, so as not to stall. Another should follow at once.
  [[nodiscard]] bool busy() const;

  /// Why these settings would make some model's data mean something else; empty if they would not.
  [[nodiscard]] std::string conflict_with(const Settings& settings) const;
  /// Of one model, or all.
  [[nodiscard]] View view(const std::optional<std::string>& model = {}) const;
  /// By model, for those that have any. It takes far less work than a view.
  [[nodiscard]] std::map<std::string, std::vector<Finding>> findings() const;
  /// Throws std::logic_error if an invariant is broken. It reads all state, so it is for tests.
  void verify();

  [[nodiscard]] std::uint64_t seed() const;
  [[nodiscard]] const Clock& clock() const;
  [[nodiscard]] const Settings& settings() const;
  [[nodiscard]] const Notes& notes() const;
  /// No event has come, so time changes nothing.
  [[nodiscard]] bool empty() const;

  /// The head and then each model, by name. Each of these parts ends with a piece of its own.
  void save(const ByteSink& sink) const;
  void save_head(const ByteSink& sink) const;
  void save_model(const std::string& name, const ByteSink& sink) const;
  [[nodiscard]] std::vector<std::string> model_names() const;

 private:
  friend class EngineLoader;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace recalld
