#include "lib/engine/memory_budget.hpp"

namespace recalld {
namespace {

// As shares of the limit. Room is made from the first; waiting events alone fill the join from the second.
constexpr double make_room_above = 0.98;
constexpr double narrow_above = 0.93;
constexpr double widen_below = 0.7;
constexpr double widen_fast_below = 0.25;
/// Chunks to sweep in one go, unless the limit itself is passed.
constexpr int sweep_budget = 16;

}  // namespace

double MemoryBudget::share(std::size_t bytes) const {
  return static_cast<double>(bytes) / static_cast<double>(router_->context.settings->limits.join_memory);
}

double MemoryBudget::waiting_share() const {
  std::size_t bytes = 0;
  for (const auto& [name, model] : router_->models) bytes += model->join().sampler().waiting_bytes();
  return share(bytes);
}

void MemoryBudget::prepare_for(const Batch& batch) {
  const auto outcomes =
      std::ranges::count_if(batch.events, [](const Event& event) { return event.is_prediction == 0; });
  Index& index = router_->context.index;
  index.set_thrifty(share(index.bytes) >= 0.25 || 4 * outcomes <= std::ssize(batch.events));
}

void MemoryBudget::start_sweep() {
  const bool full = waiting_share() > narrow_above;
  const auto holds = [full](const auto& entry) {
    const Sampler& sampler = entry.second->join().sampler();
    return full ? sampler.waiting_bytes() : sampler.spare_bytes();
  };
  const auto& [name, model] = *std::ranges::max_element(router_->models, {}, holds);
  // What the drop test can see now, it should see before it is forgotten.
  std::ptrdiff_t budget = 100'000;
  model->advance(budget);
  if (full) model->join().sampler().narrow();
  model->join().sampler().start_sweep();
  sweeping_ = name;
}

void MemoryBudget::make_room() {
  for (int swept = 0; share(router_->context.index.bytes) > (swept < sweep_budget ? make_room_above : 1); ++swept) {
    // A reload or a repair may have removed the model.
    if (!sweeping_ || !router_->models.contains(*sweeping_)) start_sweep();
    Model& model = *router_->models.at(sweeping_.value_or(""));
    if (!model.join().sampler().sweep()) sweeping_.reset();
    model.consume();
  }
}

void MemoryBudget::widen_samples() {
  const Millis uptime = router_->context.clock.uptime;
  if (uptime - widened_at_ < second) return;
  widened_at_ = uptime;
  const double used = waiting_share();
  if (used >= widen_below) return;
  for (auto& [name, model] : router_->models) model->join().sampler().widen(used < widen_fast_below ? 6 : 1);
}

}  // namespace recalld
