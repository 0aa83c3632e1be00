#pragma once

// The inside of an Engine, for its own source files.

#include "lib/engine/clock_watch.hpp"
#include "lib/engine/engine.hpp"
#include "lib/engine/model.hpp"

namespace recalld {

struct Engine::State {
  struct Source {
    std::uint64_t last = 0;
    std::uint64_t lost = 0;
    /// The number of the run in which it was last heard.
    std::uint64_t heard = 0;

    template <class Archive> void serialize(Archive& archive) { archive(last, lost, heard); }
  };

  State(std::uint64_t key_seed, std::optional<Offline> offline)
      : seed(key_seed), world{.offline = std::move(offline)} {}

  [[nodiscard]] bool empty() const;
  void set_clock(const Clock& reading);
  Model& add_model(const std::string& name);
  void remove_model(const std::string& name);
  void configure(std::shared_ptr<const Settings> settings);
  void tick();

  // In engine_batch.cpp.
  Receipt apply(const Batch& batch);
  Model* model_for(Intake& intake);
  /// A model has had its part of a batch of that many events.
  void end_events_of(const std::string& name, Model& model, std::size_t events);
  void follow_sequences(const Batch& batch);
  Receipt settle_accounts(Intake& intake, std::uint64_t accepted);

  // In engine_room.cpp.
  void make_room();
  void start_sweep();
  void widen_samples();
  [[nodiscard]] std::size_t waiting_bytes() const;

  std::uint64_t seed;
  Surroundings world;
  ClockWatch clock_watch;
  std::map<std::string, std::unique_ptr<Model>, std::less<>> models;
  std::map<std::pair<std::string, Reason>, std::uint64_t> rejected;
  std::deque<RecentRejection> recent_rejections;
  std::map<std::string, Source, std::less<>> sources;
  std::uint64_t runs = 0;
  Notes notes;
  /// The model whose ring is being swept for room.
  std::optional<std::string> sweeping;
  Millis widened_at = 0;
  /// Where the next tick starts, so that one model with much to do cannot starve the rest.
  std::string next_to_age;
  bool busy = false;
};

}  // namespace recalld
