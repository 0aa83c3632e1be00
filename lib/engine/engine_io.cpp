// Format 1 of commands and snapshots is what these functions, and the `serialize` members they reach, write.

#include "lib/base/archive.hpp"
#include "lib/engine/engine_loader.hpp"
#include "lib/engine/engine_state.hpp"

namespace recalld {
namespace {

template <class Archive, class State> void transfer_totals(Archive& archive, State& state) {
  archive(state.world.clock, state.rejected, state.recent_rejections, state.sources, state.runs, state.notes,
          state.sweeping, state.widened_at, state.next_to_age);
}

void check(const Clock& clock) {
  require(is_plausible(clock.now) && is_plausible(clock.uptime), "the clock is out of range");
}

std::shared_ptr<const Settings> read_settings(Reader& reader) {
  auto settings = std::make_shared<Settings>();
  reader(*settings);
  settings->check();
  return settings;
}

template <class Write> void write_part(const ByteSink& sink, const Write& write) {
  std::string buffer;
  Writer writer{buffer, sink};
  write(writer);
  writer.flush();
}

}  // namespace

void Command::encode(std::string& bytes) const {
  Writer writer{bytes};
  writer(kind, clock);
  if (kind == Kind::events) writer(batch);
  if (kind == Kind::configure) writer(*settings);
  if (kind == Kind::accept) writer(model, version);
}

Command Command::decode(std::string_view bytes) {
  Reader reader{bytes};
  Command command;
  reader(command.kind, command.clock);
  if (command.kind == Kind::events) reader(command.batch);
  if (command.kind == Kind::configure) command.settings = read_settings(reader);
  if (command.kind == Kind::accept) reader(command.model, command.version);
  check(command.clock);
  command.batch.check();
  return command;
}

void Engine::save_head(const ByteSink& sink) const {
  write_part(sink, [this](Writer& writer) {
    writer(seed(), settings(), state_->models.size());
    transfer_totals(writer, *state_);
  });
}

void Engine::save_model(const std::string& name, const ByteSink& sink) const {
  write_part(sink, [&](Writer& writer) { writer(name, *state_->models.at(name)); });
}

void Engine::save(const ByteSink& sink) const {
  save_head(sink);
  for (const auto& [name, model] : state_->models) save_model(name, sink);
}

Engine Engine::load(const ByteSource& source, std::size_t size) {
  EngineLoader loader{source, size};
  Engine engine = loader.read_head();
  std::size_t models = 0;
  while (loader.read_model(engine)) ++models;
  require(models >= loader.model_count(), "the data ends early");
  return engine;
}

EngineLoader::EngineLoader(const ByteSource& source, std::size_t size)
    : reader_(std::make_unique<Reader>(source, size)) {}
EngineLoader::~EngineLoader() = default;

Engine EngineLoader::read_head() {
  Engine engine{reader_->varint()};
  Engine::State& state = *engine.state_;
  state.world.settings = read_settings(*reader_);
  model_count_ = reader_->varint();
  transfer_totals(*reader_, state);
  check(state.world.clock);
  require(std::ranges::all_of(state.rejected, [](const auto& entry) { return is_reason(entry.first.second); }) &&
              std::ranges::all_of(state.recent_rejections,
                                  [](const RecentRejection& recent) { return is_reason(recent.rejection.reason); }) &&
              is_plausible(state.widened_at),
          "the totals are out of range");
  state.clock_watch.restore(state.world.clock, state.notes);
  return engine;
}

std::optional<std::string> EngineLoader::read_model(Engine& engine) {
  if (reader_->at_end()) return std::nullopt;
  Engine::State& state = *engine.state_;
  std::string name;
  (*reader_)(name);
  auto model = std::make_unique<Model>(name, state.world);
  try {
    (*reader_)(*model);
    model->check();
    model->configure();
  } catch (...) {
    model->join().forget();
    throw;
  }
  if (state.models.contains(name)) state.remove_model(name);
  state.models[name] = std::move(model);
  return name;
}

void EngineLoader::skip_piece() { reader_->skip_piece(); }

std::string EngineLoader::model_name(std::string_view piece) { return from_bytes<std::string>(piece); }

}  // namespace recalld
