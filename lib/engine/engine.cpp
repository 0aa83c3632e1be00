#include <fmt/core.h>

#include "lib/base/text.hpp"
#include "lib/engine/engine_state.hpp"

namespace recalld {
namespace {

/// The records that one tick may expire or settle: some milliseconds of work.
constexpr std::ptrdiff_t tick_budget = 50'000;
constexpr std::size_t recent_rejections_kept = 50;
/// How many events ahead the join's two cache misses are started.
constexpr std::size_t bucket_lookahead = 16;
constexpr std::size_t record_lookahead = 8;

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

bool Engine::empty() const {
  return std::ranges::none_of(state_->models, [](const auto& entry) { return entry.second->has_events(); });
}

Receipt Engine::run(const Command& command) {
  state_->world.clock = command.clock;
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

Model& Engine::State::add_model(const std::string& name) {
  auto& model = models[name] = std::make_unique<Model>(name, world);
  model->configure();
  return *model;
}

void Engine::State::configure(std::shared_ptr<const Settings> settings) {
  world.settings = std::move(settings);
  for (auto entry = models.begin(); entry != models.end();) {
    Model& model = *entry->second;
    if (model.is_reset_by(world.settings->of(entry->first))) {
      if (sweeping == entry->first) sweeping.reset();
      model.join().clear();
      entry = models.erase(entry);
    } else {
      model.configure();
      ++entry;
    }
  }
  for (const auto& [name, model] : world.settings->models) {
    if (!models.contains(name) && !world.offline) add_model(name);
  }
}

Model* Engine::State::model_for(Intake& intake) {
  const std::string& name = intake.name(intake.event().model);
  if (const auto found = models.find(name); found != models.end()) return found->second.get();
  if (models.size() < world.settings->limits.models) return &add_model(name);
  intake.refuse(Reason::over_limit, [&] {
    return fmt::format("model: found the new model {}; expected at most {} models (limits.models)", shown(name),
                       world.settings->limits.models);
  });
  return nullptr;
}

Receipt Engine::State::apply(const Batch& batch) {
  static const Details no_details;
  Intake intake{batch};
  std::vector<Model*> by_name(batch.names.size());
  const auto& events = batch.events;
  const Details* next_details = batch.details.data();
  std::uint64_t accepted = batch.blank_lines;
  // While pairs are matching and the limit is far off, what grows is mostly memory that could be given up.
  const auto outcomes = std::ranges::count_if(events, [](const Event& event) { return event.is_prediction == 0; });
  const bool roomy = 4 * world.store.bytes < world.settings->limits.join_memory && 4 * outcomes > std::ssize(events);
  world.store.set_thrifty(!world.offline && !roomy);
  for (std::size_t index = 0; index < events.size(); ++index) {
    if (index + bucket_lookahead < events.size()) {
      world.store.prefetch_bucket(events[index + bucket_lookahead].key);
      if (const Event& soon = events[index + record_lookahead]; soon.is_prediction == 0)
        world.store.prefetch_records(soon.key);
    }
    intake.index = index;
    intake.details = events[index].has_details != 0 ? next_details++ : &no_details;
    Model*& model = by_name[events[index].model];
    if (model == nullptr) model = model_for(intake);
    if (model != nullptr && model->add(intake)) ++accepted;
    if (index % 64 == 63) make_room();
  }
  make_room();

  for (std::size_t name = 0; name < by_name.size(); ++name) {
    if (by_name[name] == nullptr) continue;
    // A few times the batch keeps the cursors ahead of any rate.
    auto budget = static_cast<std::ptrdiff_t>(4 * events.size()) + 1024;
    by_name[name]->join().advance(budget);
    busy = busy || budget <= 0;
    // A rejected line makes no model.
    if (!by_name[name]->has_events() && !world.settings->models.contains(batch.names[name]))
      models.erase(batch.names[name]);
  }
  follow_sequences(batch);
  for (const auto& [key, value] : batch.notes) notes[key] = value;
  return settle_accounts(intake, accepted);
}

Receipt Engine::State::settle_accounts(Intake& intake, std::uint64_t accepted) {
  const Batch& batch = *intake.batch;
  Receipt receipt{accepted, 0, std::move(intake.rejections)};
  const auto count = [&](const auto& rejections) {
    for (const auto& [key, lines] : rejections) {
      const std::string& model = batch.names[key.first];
      rejected[{models.contains(model) ? model : "", key.second}] += lines;
      receipt.rejected += lines;
    }
  };
  count(batch.rejected);
  count(intake.rejected);
  receipt.rejections.insert(receipt.rejections.end(), batch.rejections.begin(), batch.rejections.end());
  std::ranges::stable_sort(receipt.rejections, {}, &Rejection::line);
  for (const auto& rejection :
       std::span{receipt.rejections}.last(std::min(receipt.rejections.size(), recent_rejections_kept))) {
    if (recent_rejections.size() == recent_rejections_kept) recent_rejections.pop_front();
    recent_rejections.push_back({world.clock.now, batch.origin, rejection});
  }
  return receipt;
}

void Engine::State::follow_sequences(const Batch& batch) {
  for (const SequenceRun& run : batch.runs) {
    const auto [entry, is_new] = sources.try_emplace(batch.names[run.source]);
    Source& source = entry->second;
    if (!is_new && run.first > source.last) source.lost += run.first - source.last - 1;
    source.last = run.last;
    source.heard = ++runs;
    if (sources.size() <= world.settings->limits.sources) continue;
    // Producers come and go. The quietest tenth leave together, so that each costs little.
    std::vector<std::uint64_t> heard;
    heard.reserve(sources.size());
    for (const auto& [name, other] : sources) heard.push_back(other.heard);
    const auto cut = heard.begin() + static_cast<std::ptrdiff_t>(heard.size() / 10);
    std::ranges::nth_element(heard, cut);
    std::erase_if(sources, [&](const auto& other) { return other.second.heard <= *cut; });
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
