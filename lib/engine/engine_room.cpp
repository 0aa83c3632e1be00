// Shares `join_memory` out among models.

#include "lib/engine/engine_state.hpp"

namespace recalld {
namespace {

// As shares of the limit. Room is made from the first; waiting events alone fill the join from the second.
constexpr double make_room_above = 0.98;
constexpr double narrow_above = 0.93;
constexpr double widen_below = 0.7;
constexpr double widen_fast_below = 0.25;
/// Chunks to sweep in one go, unless the limit itself is passed.
constexpr int sweep_budget = 16;

double share(std::size_t bytes, const Surroundings& world) {
  return static_cast<double>(bytes) / static_cast<double>(world.settings->limits.join_memory);
}

}  // namespace

std::size_t Engine::State::waiting_bytes() const {
  std::size_t bytes = 0;
  for (const auto& [name, model] : models) bytes += model->join().waiting_bytes();
  return bytes;
}

void Engine::State::start_sweep() {
  const bool full = share(waiting_bytes(), world) > narrow_above;
  const auto holds = [full](const auto& entry) {
    return full ? entry.second->join().waiting_bytes() : entry.second->join().spare_bytes();
  };
  const auto& [name, model] = *std::ranges::max_element(models, {}, holds);
  // What the drop test can see now, it should see before it is forgotten.
  std::ptrdiff_t budget = 100'000;
  model->join().advance(budget);
  if (full) model->join().narrow();
  model->join().start_sweep();
  sweeping = name;
}

void Engine::State::make_room() {
  if (world.offline) return;
  for (int swept = 0; share(world.store.bytes, world) > (swept < sweep_budget ? make_room_above : 1); ++swept) {
    // A repair may have left the model out.
    if (!sweeping || !models.contains(*sweeping)) start_sweep();
    if (!models.at(sweeping.value_or(""))->join().sweep()) sweeping.reset();
  }
}

void Engine::State::widen_samples() {
  if (world.clock.uptime - widened_at < second) return;
  widened_at = world.clock.uptime;
  const double used = share(waiting_bytes(), world);
  if (used >= widen_below) return;
  for (auto& [name, model] : models) model->join().widen(used < widen_fast_below ? 6 : 1);
}

}  // namespace recalld
