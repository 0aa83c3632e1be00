#include <fmt/core.h>

#include "lib/base/text.hpp"
#include "lib/engine/engine_state.hpp"
#include "lib/evaluate/findings.hpp"
#include "lib/persist/field_writer.hpp"

namespace recalld {
namespace {

/// The records that one tick may expire or settle: some milliseconds of work.
constexpr std::ptrdiff_t tick_budget = 50'000;
constexpr Millis unmatched_grace = 3 * second;

void configure(Router& router, std::shared_ptr<const Settings> settings) {
  router.context.settings = std::move(settings);
  const Settings& all = *router.context.settings;
  for (auto entry = router.models.begin(); entry != router.models.end();) {
    const auto& [name, model] = *entry++;
    model->is_reset_by(all.of(name)) ? router.remove_model(name) : model->configure();
  }
  for (const auto& [name, model] : all.models) {
    if (!router.models.contains(name)) router.add_model(name);
  }
}

/// Returns whether work is left.
bool age(ModelMap& models, std::string& next) {
  std::ptrdiff_t budget = tick_budget;
  auto entry = models.lower_bound(next);
  for (std::size_t left = models.size(); left > 0 && budget > 0; --left, ++entry) {
    if (entry == models.end()) entry = models.begin();
    entry->second->age(budget);
    entry->second->advance(budget);
  }
  next = entry == models.end() ? "" : entry->first;
  return budget <= 0;
}

template <class Write> void write_part(const ByteSink& sink, const Write& write) {
  std::string buffer;
  ByteWriter out{buffer, sink};
  FieldWriter fields{out};
  write(out, fields);
  out.flush();
}

}  // namespace

Engine::Engine(std::uint64_t seed) : state_(std::make_unique<State>(seed)) {}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

bool Engine::busy() const { return state_->busy; }
std::uint64_t Engine::seed() const { return state_->seed; }
const Clock& Engine::clock() const { return state_->router.context.clock; }
const Settings& Engine::settings() const { return *state_->router.context.settings; }
const Notes& Engine::notes() const { return state_->notes; }

bool Engine::empty() const {
  return std::ranges::none_of(state_->router.models, [](const auto& entry) { return entry.second->has_events(); });
}

Receipt Engine::run(const Command& command) {
  Router& router = state_->router;
  // No time is stored yet, and the log may lack the ticks so far.
  if (empty()) router.context.clock = command.clock;
  state_->clock_watch.follow(router.context.clock, command.clock,
                             [&](const ClockShift& shift) { router.shift(shift); });

  switch (command.kind) {
    case Command::Kind::events:
      for (const auto& [key, value] : command.batch.notes) state_->notes[key] = value;
      state_->budget.prepare_for(command.batch);
      return router.apply(command.batch);
    case Command::Kind::tick:
      state_->busy = age(router.models, state_->next_to_age);
      state_->budget.make_room();
      state_->budget.widen_samples();
      break;
    case Command::Kind::configure:
      configure(router, command.settings);
      break;
    case Command::Kind::accept:
      const auto model = router.models.find(command.model);
      return {.accepted = model != router.models.end() && model->second->versions().accept(command.version) ? 1U : 0U};
  }
  return {};
}

std::vector<std::string> Engine::model_names() const {
  std::vector<std::string> names;
  names.reserve(state_->router.models.size());
  for (const auto& [name, model] : state_->router.models) names.push_back(name);
  return names;
}

std::string Engine::conflict_with(const Settings& settings) const {
  for (const auto& [name, model] : state_->router.models) {
    const std::string problem = model->conflict_with(settings.of(name));
    if (!problem.empty()) return fmt::format("the model {} has data, and {}", shown(name), problem);
  }
  return "";
}

View Engine::view(const std::optional<std::string>& only) const { return state_->router.view(only, unmatched_grace); }

std::map<std::string, std::vector<Finding>> Engine::findings() const {
  const Findings findings{state_->router.models, clock(), unmatched_grace};
  std::map<std::string, std::vector<Finding>> all;
  for (const auto& [name, model] : state_->router.models) {
    if (auto own = findings.of(*model); !own.empty()) all[name] = std::move(own);
  }
  return all;
}

void Engine::verify() {
  for (auto& [name, model] : state_->router.models) model->join().verify();
}

void Engine::save_head(const ByteSink& sink) const {
  write_part(sink, [this](ByteWriter&, FieldWriter& fields) {
    std::size_t count = state_->router.models.size();
    fields.object(0, [&] { state_->persist_head(fields, count); });
  });
}

void Engine::save_model(const std::string& name, const ByteSink& sink) const {
  write_part(sink, [&](ByteWriter& out, FieldWriter& fields) {
    out.text(name);
    fields(0, *state_->router.models.at(name));
  });
}

void Engine::save(const ByteSink& sink) const {
  save_head(sink);
  for (const auto& [name, model] : state_->router.models) save_model(name, sink);
}

}  // namespace recalld
