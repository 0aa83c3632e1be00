// A batch's way through the engine.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "lib/base/text.hpp"
#include "lib/engine/engine_state.hpp"

namespace recalld {
namespace {

constexpr std::size_t recent_rejections_kept = 50;

/// An event of a batch, with its details.
struct Turn {
  const Details* details;
  std::uint32_t index;
  NameId model;
};

/// Each model's events together and in their order, so that its state is fetched from memory once.
std::vector<Turn> by_model(const Batch& batch) {
  static const Details no_details;
  std::vector<std::uint32_t> places(batch.names.size());
  for (const Event& event : batch.events) ++places[event.model];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  std::vector<Turn> turns(batch.events.size());
  const Details* details = batch.details.data();
  std::uint32_t index = 0;
  for (const Event& event : batch.events) {
    turns[places[event.model]++] = {event.has_details != 0 ? details++ : &no_details, index++,
                                    static_cast<NameId>(event.model)};
  }
  return turns;
}

void prefetch(const Store& store, const Batch& batch, std::span<const Turn> turns) {
  std::array<std::uint64_t, Store::most_prefetched> keys{};
  const std::size_t count = std::min(keys.size(), turns.size());
  for (std::size_t at = 0; at < count; ++at) keys[at] = batch.events[turns[at].index].key;
  store.prefetch(std::span{keys}.first(count));
}

}  // namespace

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

void Engine::State::end_events_of(const std::string& name, Model& model, std::size_t events) {
  // A few times the events keeps the cursors ahead of any rate.
  auto budget = static_cast<std::ptrdiff_t>(4 * events) + 1024;
  model.join().advance(budget);
  busy = busy || budget <= 0;
  // A rejected line makes no model.
  if (!model.has_events() && !world.settings->models.contains(name)) remove_model(name);
}

Receipt Engine::State::apply(const Batch& batch) {
  // While pairs are matching and the limit is far off, what grows is mostly memory that could be given up.
  const auto outcomes =
      std::ranges::count_if(batch.events, [](const Event& event) { return event.is_prediction == 0; });
  const bool roomy =
      4 * world.store.bytes < world.settings->limits.join_memory && 4 * outcomes > std::ssize(batch.events);
  world.store.set_thrifty(!world.offline && !roomy);

  Intake intake{batch};
  std::uint64_t accepted = batch.blank_lines;
  const std::vector<Turn> turns = by_model(batch);
  Model* model = nullptr;
  for (std::size_t at = 0; at < turns.size(); ++at) {
    if (at % Store::most_prefetched == 0) {
      make_room();
      prefetch(world.store, batch, std::span{turns}.subspan(at));
    }
    const Turn& turn = turns[at];
    intake.index = turn.index;
    intake.details = turn.details;
    if (model == nullptr) model = model_for(intake);
    if (model == nullptr) continue;
    if (model->add(intake)) ++accepted;
    if (at + 1 == turns.size() || turns[at + 1].model != turn.model)
      end_events_of(batch.names[turn.model], *std::exchange(model, nullptr), turns.size());
  }
  make_room();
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

}  // namespace recalld
