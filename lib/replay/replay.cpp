#include "lib/replay/replay.hpp"

#include "lib/engine/router.hpp"
#include "lib/replay/turn_order.hpp"

namespace recalld {

class Replay::Run final : public Driver {
 public:
  Run(Settings settings, Instant now, std::optional<Periods> periods) : periods_(std::move(periods)) {
    settings.defaults.windows = {WindowSpec{"all"}};
    for (auto& [name, model] : settings.models) model.windows = settings.defaults.windows;
    router.context.settings = std::make_shared<const Settings>(std::move(settings));
    router.context.clock.now = now;
    router.context.index.set_thrifty(false);
  }

  [[nodiscard]] Instant arrival_time() const override { return no_time; }

  void adjust(JoinRules& rules, const ModelSettings& settings) const override {
    rules.settle = 0;
    rules.reach = settings.wait ? Reach{rules.wait, rules.wait} : Reach{};
    rules.defers_rounds = true;
    rules.holds_timed = periods_.has_value();
    if (periods_) rules.whole_turns.set();
  }

  void order_turns(Model& model, const Changes& changes) override { order_of(model).take(changes); }
  void make_room() override {}
  void end_events(Model& /*model*/, std::size_t /*events*/) override {}

  TurnOrder& order_of(Model& model) { return orders_.try_emplace(&model, model, periods_).first->second; }

  Router router{*this};

 private:
  std::optional<Periods> periods_;
  std::map<const Model*, TurnOrder> orders_;
};

Replay::Replay(Settings settings, Instant now, std::optional<Periods> periods)
    : run_(std::make_unique<Run>(std::move(settings), now, std::move(periods))) {}
Replay::~Replay() = default;

const std::shared_ptr<const Settings>& Replay::settings() const { return run_->router.context.settings; }

Receipt Replay::add(const Batch& batch) { return run_->router.apply(batch); }

View Replay::finish() {
  for (auto& [name, model] : run_->router.models) run_->order_of(*model).finish();
  return run_->router.view({}, 0);
}

}  // namespace recalld
