#include "lib/engine/engine_loader.hpp"

#include "lib/engine/engine_state.hpp"
#include "lib/persist/field_reader.hpp"
#include "lib/persist/format_1/convert.hpp"

namespace recalld {

EngineLoader::EngineLoader(const ByteSource& source, std::size_t size, StateFormat format)
    : in_(std::make_unique<ByteReader>(source, size)), format_(format) {}
EngineLoader::~EngineLoader() = default;

template <class Convert, class Read> void EngineLoader::read_part(const Convert& from_format_1, const Read& read) {
  if (format_ == StateFormat::current) {
    read(FieldReader{*in_});
    return;
  }
  // Each piece is freed once it is read, so that a large model is not in memory twice.
  std::deque<std::string> pieces{""};
  std::size_t size = 0;
  from_format_1(*in_, [&](std::string_view piece) { size += pieces.emplace_back(piece).size(); });
  const auto next_piece = [&]() -> std::string_view {
    if (pieces.size() == 1) return {};
    pieces.pop_front();
    return pieces.front();
  };
  ByteReader converted{next_piece, size};
  read(FieldReader{converted});
}

Engine EngineLoader::read_head() {
  Engine engine{0};
  Engine::State& state = *engine.state_;
  read_part(format_1::convert_head,
            [&](FieldReader fields) { fields.item_object([&] { state.persist_head(fields, model_count_); }); });
  Context& context = state.router.context;
  context.settings->check();
  require(is_plausible(context.clock.now) && is_plausible(context.clock.uptime), "the clock is out of range");
  state.clock_watch.restore(context.clock);
  return engine;
}

std::optional<std::string> EngineLoader::read_model(Engine& engine) {
  if (in_->at_end()) return std::nullopt;
  Router& router = engine.state_->router;
  std::string name{in_->text()};
  auto model = std::make_unique<Model>(name, router.context);
  try {
    read_part(format_1::convert_model, [&](FieldReader fields) { fields.item(*model); });
    model->restore();
  } catch (...) {
    model->join().table().clear();
    throw;
  }
  if (router.models.contains(name)) router.remove_model(name);
  router.models[name] = std::move(model);
  return name;
}

Engine EngineLoader::read_all() {
  Engine engine = read_head();
  std::size_t models = 0;
  while (read_model(engine)) ++models;
  require(models >= model_count_, "the data ends early");
  return engine;
}

void EngineLoader::skip_piece() { in_->skip_piece(); }

std::string EngineLoader::model_name(std::string_view piece) { return std::string{ByteReader{piece}.text()}; }

}  // namespace recalld
