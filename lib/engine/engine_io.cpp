// Format 1 of commands and snapshots is what these functions, and the `serialize` members they reach, write.

#include "lib/base/archive.hpp"
#include "lib/engine/engine_state.hpp"

namespace recalld {
namespace {

template <class Archive, class State> void transfer_totals(Archive& archive, State& state) {
  archive(state.world.clock, state.rejected, state.recent_rejections, state.sources, state.runs, state.notes,
          state.sweeping, state.widened_at, state.next_to_age);
}

std::shared_ptr<const Settings> read_settings(Reader& reader) {
  auto settings = std::make_shared<Settings>();
  reader(*settings);
  return settings;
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
  return command;
}

void Engine::save(const ByteSink& sink) const {
  std::string buffer;
  Writer writer{buffer, sink};
  writer(seed(), settings(), state_->models.size());
  transfer_totals(writer, *state_);
  for (const auto& [name, model] : state_->models) writer(name, *model);
  writer.flush();
}

Engine Engine::load(const ByteSource& source, std::size_t size) {
  Reader reader{source, size};
  Engine engine{reader.varint()};
  State& state = *engine.state_;
  state.world.settings = read_settings(reader);
  const std::size_t count = reader.length();
  transfer_totals(reader, state);
  for (std::size_t index = 0; index < count; ++index) {
    std::string name;
    reader(name);
    auto& model = state.models[name] = std::make_unique<Model>(name, state.world);
    reader(*model);
    model->configure();
  }
  return engine;
}

}  // namespace recalld
