#include <fmt/core.h>

#include "lib/base/text.hpp"
#include "lib/engine/engine_state.hpp"

namespace recalld {
namespace {

/// The records that one tick may expire or settle: some milliseconds of work.
constexpr std::ptrdiff_t tick_budget = 50'000;

}  // namespace

Engine::Engine(std::uint64_t seed, std::optional<Offline> offline)
    : state_(std::make_unique<State>(seed, std::move(offline))) {}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

bool Engine::busy() const { return state_->busy; }
std::uint64_t Engine::seed() const { return state_->seed; }
const Clock& Engine::clock() const { return state_->world.clock; }
const Settings& Engine::settings() const { return *state_->world.settings; }
const Notes& Engine::notes() const { return state_->notes; }

bool Engine::empty() const { return state_->empty(); }

Receipt Engine::run(const Command& command) {
  state_->set_clock(command.clock);
  if (command.kind == Command::Kind::events) return state_->apply(command.batch);
  if (command.kind == Command::Kind::tick) state_->tick();
  if (command.kind == Command::Kind::configure) state_->configure(command.settings);
  if (command.kind != Command::Kind::accept) return {};
  const auto model = state_->models.find(command.model);
  return {.accepted = model != state_->models.end() && model->second->accept(command.version) ? 1U : 0U};
}

void Engine::finish() {
  for (auto& [name, model] : state_->models) model->finish();
}

std::vector<std::string> Engine::model_names() const {
  std::vector<std::string> names;
  names.reserve(state_->models.size());
  for (const auto& [name, model] : state_->models) names.push_back(name);
  return names;
}

std::string Engine::objection(const Settings& settings) const {
  for (const auto& [name, model] : state_->models) {
    const std::string problem = model->objection(settings.of(name));
    if (!problem.empty()) return fmt::format("the model {} has data, and {}", shown(name), problem);
  }
  return "";
}

View Engine::view(const std::optional<std::string>& only) const {
  View view{clock().now,
            {},
            state_->rejected,
            state_->recent_rejections,
            {},
            state_->world.store.bytes,
            settings().limits.join_memory,
            {}};
  for (const auto& [name, model] : state_->models) {
    if (!only || name == *only) view.models.push_back(model->view());
  }
  for (const auto& [name, source] : state_->sources) view.lost.emplace_back(name, source.lost);
  return view;
}

std::map<std::string, std::string> Engine::hints() const {
  std::vector<std::string> unlabelled;
  std::map<std::string, std::string> hints;
  for (const auto& [name, model] : state_->models) {
    const IntakeView intake = model->intake_view();
    if (intake.join[JoinResult::matched] > 0) continue;
    const bool predicts = intake.events[static_cast<std::size_t>(EventKind::prediction)] > 0;
    if (predicts) unlabelled.push_back(name);
    if (intake.join.waiting_outcomes == 0 && intake.join[JoinResult::orphaned] == 0) continue;
    hints[name] = predicts ? "check that both sides send the same id, in the same spelling" : "";
  }
  for (auto& [name, hint] : hints) {
    if (hint.empty()) {
      hint = unlabelled.empty()
                 ? "it has no predictions with an id; check that they are sent, under the same model name"
                 : "it has no predictions, while these models have no outcomes: " + shown_list(unlabelled) +
                       "; send the same `model` on both sides";
    }
    hint = fmt::format("no outcome of the model {} has matched a prediction: {}", shown(name), hint);
  }
  return hints;
}

bool Engine::State::empty() const {
  return std::ranges::none_of(models, [](const auto& entry) { return entry.second->has_events(); });
}

void Engine::State::set_clock(const Clock& reading) {
  // No time is stored yet, and the log may lack the ticks so far.
  if (empty()) world.clock = reading;
  clock_watch.follow(world.clock, reading, notes, [this](const ClockShift& shift) {
    for (auto& [name, model] : models) model->shift(shift);
    for (RecentRejection& recent : recent_rejections) shift.move(recent.time);
  });
}

Model& Engine::State::add_model(const std::string& name) {
  auto& model = models[name] = std::make_unique<Model>(name, world);
  model->configure();
  return *model;
}

void Engine::State::remove_model(const std::string& name) {
  if (sweeping == name) sweeping.reset();
  const auto entry = models.find(name);
  entry->second->join().forget();
  models.erase(entry);
}

void Engine::State::configure(std::shared_ptr<const Settings> settings) {
  world.settings = std::move(settings);
  for (auto entry = models.begin(); entry != models.end();) {
    const auto& [name, model] = *entry++;
    model->is_reset_by(world.settings->of(name)) ? remove_model(name) : model->configure();
  }
  for (const auto& [name, model] : world.settings->models) {
    if (!models.contains(name) && !world.offline) add_model(name);
  }
}

void Engine::State::tick() {
  std::ptrdiff_t budget = tick_budget;
  auto entry = models.lower_bound(next_to_age);
  for (std::size_t left = models.size(); left > 0 && budget > 0; --left, ++entry) {
    if (entry == models.end()) entry = models.begin();
    entry->second->age(budget);
    entry->second->join().advance(budget);
  }
  busy = budget <= 0;
  next_to_age = entry == models.end() ? "" : entry->first;
  make_room();
  widen_samples();
}

}  // namespace recalld
