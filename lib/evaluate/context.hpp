#pragma once

#include <memory>

#include "lib/join/changes.hpp"
#include "lib/join/index.hpp"
#include "lib/join/join_rules.hpp"

namespace recalld {

class Model;

/// Runs models: as time passes in the daemon, or over files that have an end.
class Driver {
 public:
  /// The time of an event that gives none.
  [[nodiscard]] virtual Instant arrival_time() const = 0;
  /// Has the last word on the rules that a model's settings give.
  virtual void adjust(JoinRules& rules, const ModelSettings& settings) const = 0;
  /// Gives a model's turns back to it, in the order that the drop test is to see them.
  virtual void order_turns(Model& model, const Changes& changes) = 0;
  /// Called between events, once every few dozen.
  virtual void make_room() = 0;
  /// A model has had its part of a batch of that many events.
  virtual void end_events(Model& model, std::size_t events) = 0;

 protected:
  ~Driver() = default;
};

/// What all the models of one driver share.
struct Context {
  explicit Context(Driver& owner) : driver(&owner) {}

  Driver* driver;
  Clock clock;
  std::shared_ptr<const Settings> settings = std::make_shared<Settings>();
  Index index;
  /// Empty whenever another model's turn comes.
  Changes changes;
  std::uint32_t models_made = 0;
};

}  // namespace recalld
