#pragma once

#include <fmt/core.h>

#include <random>

#include "lib/engine/engine_loader.hpp"
#include "lib/event/decoder.hpp"
#include "lib/report/figures.hpp"
#include "lib/report/prometheus.hpp"

namespace recalld {

inline std::string saved(const Engine& engine) {
  std::string bytes;
  engine.save([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

inline Engine loaded(std::string_view bytes) {
  const std::size_t size = bytes.size();
  return EngineLoader{[&] { return std::exchange(bytes, {}); }, size}.read_all();
}

/// A real engine, fed JSON, whose clock is moved by hand.
struct Rig {
  /// On the boundary of every step that the tests' windows have.
  static constexpr Instant start = 20'000 * day;

  explicit Rig(const std::string& yaml = "defaults: {windows: [all]}", std::uint64_t seed = 1) : engine(seed) {
    configure(yaml);
  }

  Receipt run(Command command) {
    command.clock = clock;
    if (on_command) on_command(command);
    return engine.run(command);
  }

  void configure(const std::string& yaml) {
    config = parse_config(yaml, "test.yaml");
    const auto settings = std::make_shared<const Settings>(config.settings);
    decoder = std::make_unique<Decoder>(config.mapping, settings, engine.seed(), "test");
    run({.kind = Command::Kind::configure, .settings = settings});
  }

  Receipt send(std::string_view lines) {
    decoder->read(lines);
    return run({Command::Kind::events, {}, decoder->builder.take()});
  }

  void pass(Millis time) {
    clock.now += time;
    clock.uptime += time;
    run({});
    while (engine.busy()) run({});
  }

  void restart(Millis downtime = 0) {
    engine = loaded(saved(engine));
    if (downtime == 0) return;
    clock.now += downtime;
    clock.restarted = true;
    pass(0);
    clock.restarted = false;
  }

  /// NaN where the gauge is left out.
  [[nodiscard]] double get(GaugeId gauge, const LabelValues& labels = {}, std::size_t window = 0,
                           std::size_t version = 0, std::size_t bound = 0) const {
    const View view = engine.view();
    const ModelView& model = view.models.at(0);
    const auto& chosen = model.versions.at(version).windows.at(window);
    return Figures::of(*model.schema, model.versions[version], chosen, chosen.examples.summary())
        .get(gauge, labels, bound)
        .value_or(std::nan(""));
  }

  [[nodiscard]] IntakeView intake(std::size_t model = 0) const {
    return engine.view().models.at(model).intake.value_or(IntakeView{});
  }
  [[nodiscard]] std::uint64_t results(JoinResult result) const {
    return intake().join.results.at(static_cast<std::size_t>(result));
  }
  [[nodiscard]] DropTest drop_test(std::size_t version = 0) const {
    return engine.view().models.at(0).versions.at(version).baselines.drop_tests.at(0).test;
  }

  Engine engine;
  Config config;
  Clock clock{start};
  std::unique_ptr<Decoder> decoder;
  std::function<void(const Command&)> on_command;
};

/// A `ForEach` on one thread.
inline void in_turn(std::size_t count, const std::function<void(std::size_t)>& work) {
  for (std::size_t index = 0; index < count; ++index) work(index);
}

inline std::string metrics_of(const Engine& engine) { return render_prometheus(engine.view(), {}, in_turn); }

/// `more` is further members, each with its comma before it.
inline std::string prediction(std::int64_t id, double score, std::string_view more = "") {
  return fmt::format("{{\"id\":{},\"score\":{}{}}}\n", id, score, more);
}
inline std::string outcome(std::int64_t id, int actual, std::string_view more = "") {
  return fmt::format("{{\"id\":{},\"actual\":{}{}}}\n", id, actual, more);
}
inline std::string example(double score, int actual, std::string_view more = "") {
  return fmt::format("{{\"score\":{},\"actual\":{}{}}}\n", score, actual, more);
}

/// Seeded chance.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  double uniform() { return static_cast<double>(random_() >> 11) * 0x1p-53; }
  bool chance(double probability) { return uniform() < probability; }
  int bit(double probability) { return chance(probability) ? 1 : 0; }
  int below(int bound) { return static_cast<int>(uniform() * bound); }
  double normal() { return normal_(random_); }

 private:
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
};

inline double sigmoid(double logit) { return to_probability(logit, ScoreType::logit); }

}  // namespace recalld
