#pragma once

// The inside of an Engine, for it and its loader.

#include "lib/engine/clock_watch.hpp"
#include "lib/engine/engine.hpp"
#include "lib/engine/memory_budget.hpp"

namespace recalld {

struct Engine::State final : Driver {
  explicit State(std::uint64_t key_seed) : seed(key_seed) {}

  [[nodiscard]] Instant arrival_time() const override { return router.context.clock.now; }
  void adjust(JoinRules& /*rules*/, const ModelSettings& /*settings*/) const override {}
  void order_turns(Model& model, const Changes& changes) override {
    model.take_turns(changes.turns, changes.whole_turns);
  }
  void make_room() override { budget.make_room(); }
  void end_events(Model& model, std::size_t events) override {
    // A few times the events keeps the cursors ahead of any rate.
    auto work = static_cast<std::ptrdiff_t>(4 * events) + 1024;
    model.advance(work);
    busy = busy || work <= 0;
  }

  /// All but the models, of which `model_count` follow.
  template <class Fields> void persist_head(Fields& fields, std::size_t& model_count) {
    fields(1, seed);
    if constexpr (Fields::loading) {
      auto settings = std::make_shared<Settings>();
      fields(2, *settings);
      router.context.settings = std::move(settings);
    } else {
      fields(2, *router.context.settings);
    }
    fields(3, model_count);
    fields(4, router.context.clock);
    fields(5, router);
    fields(6, notes);
    fields(7, budget);
    fields(8, next_to_age);
    fields(9, clock_watch);
  }

  std::uint64_t seed;
  Router router{*this};
  MemoryBudget budget{router};
  ClockWatch clock_watch;
  Notes notes;
  /// Where the next tick starts, so that one model with much to do cannot starve the rest.
  std::string next_to_age;
  bool busy = false;
};

}  // namespace recalld
