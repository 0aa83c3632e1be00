#pragma once

// The inside of an Engine, for its own source files.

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

  Model& add_model(const std::string& name);
  void configure(std::shared_ptr<const Settings> settings);
  Receipt apply(const Batch& batch);
  Model* model_for(Intake& intake);
  void follow_sequences(const Batch& batch);
  Receipt settle_accounts(Intake& intake, std::uint64_t accepted);
  void tick();

  void make_room();
  void start_sweep();
  void widen_samples();
  [[nodiscard]] std::size_t waiting_bytes() const;

  std::uint64_t seed;
  Surroundings world;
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
