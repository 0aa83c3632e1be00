// Drives the engine and the auditor with the same random events. RECALLD_SEEDS=10000 runs more of them.

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <set>

#include "lib/base/text.hpp"
#include "lib/replay/replay.hpp"
#include "tests/unit/auditor.hpp"
#include "tests/unit/rig.hpp"

namespace recalld {
namespace {

TEST_SUITE_BEGIN("simulation");

std::uint64_t seeds() {
  const char* given = std::getenv("RECALLD_SEEDS");  // NOLINT(concurrency-mt-unsafe): nothing sets any
  return parse_number<std::uint64_t>(given == nullptr ? "" : given).value_or(300);
}

std::string line_of(const AuditEvent& event) {
  std::string line = fmt::format(R"({{"id":{},"weight":{})", event.id, event.weight);
  if (event.stated_time) line += fmt::format(R"(,"time":{})", *event.stated_time);
  if (!event.is_outcome) line += fmt::format(R"(,"version":{},"score":{})", event.version, event.score);
  if (event.actual) line += fmt::format(R"(,"actual":{})", *event.actual);
  return line + "}\n";
}

std::string yaml_of(const AuditSettings& settings, std::string_view more = "") {
  return fmt::format("defaults: {{windows: [all, 60s, 1000], wait: {}s, settle: {}s, default_actual: {}{}}}\n",
                     settings.wait / second, settings.settle / second,
                     settings.default_actual ? std::to_string(*settings.default_actual) : "null", more);
}

/// Of each seed's own kind: few or many ids and versions, with or without times, weights and labels of their own.
class Traffic {
 public:
  explicit Traffic(Dice& dice)
      : dice_(&dice),
        ids_(1 + dice.below(12)),
        versions_(1 + dice.below(3)),
        stated_(std::array{0.0, 1.0, 1.0, 0.6}.at(dice.below(4))),
        outcomes_(0.2 + (0.4 * dice.uniform())),
        own_labels_(0.2 * dice.below(2)),
        weighted_(0.2 * dice.below(2)),
        scatter_(1 + dice.below(60)) {}

  void state_all_times() { stated_ = 1; }

  AuditEvent next(Instant now) {
    if (!sent_.empty() && dice_->chance(0.1)) return sent_.at(dice_->below(static_cast<int>(sent_.size())));
    AuditEvent event{dice_->below(ids_), dice_->chance(outcomes_)};
    if (dice_->chance(stated_)) event.stated_time = now - (dice_->below(scatter_) * second);
    if (event.is_outcome || dice_->chance(own_labels_)) event.actual = dice_->below(2);
    if (dice_->chance(weighted_)) event.weight = std::array{0.5, 3.0, 1e6}.at(dice_->below(3));
    event.version = dice_->below(versions_);
    // Each has a score of its own, by which its example is known, but some come again at another time.
    event.score = (1 + ((sent_.size() * 331) % 1021)) / 1024.0;
    if (!event.is_outcome && !event.actual && dice_->chance(0.15)) {
      event.score = 0.0001;
      event.weight = 1;
    }
    return sent_.emplace_back(event);
  }

 private:
  Dice* dice_;
  int ids_;
  int versions_;
  double stated_;
  double outcomes_;
  double own_labels_;
  double weighted_;
  int scatter_;
  std::vector<AuditEvent> sent_;
};

/// By score, the weight of the negatives and of the positives.
using Labels = std::map<double, std::array<double, 2>>;

Labels labels_in(const Summary& summary) {
  Labels labels;
  for (const Slice& slice : Ranking{summary.overall.histogram}.slices)
    labels[slice.low] = {slice.negatives, slice.positives};
  return labels;
}

void compare(const ModelView& model, const Auditor& auditor, Instant now) {
  const auto examples = auditor.examples();
  for (const VersionView& version : model.versions) {
    const int number = std::stoi(version.name);
    CAPTURE(number);
    REQUIRE(version.windows[0].predictions.summary().overall.confusion.total().examples == auditor.predictions(number));
    for (const auto& window : version.windows) {
      const WindowSpec& spec = window.examples.spec;
      CAPTURE(spec.name);
      Labels labels;
      Confusion::Cell total;
      for (const AuditExample& example : examples) {
        if (example.version != number || (spec.kind == WindowSpec::Kind::time && example.time <= now - spec.size))
          continue;
        labels[example.score].at(example.actual) += example.weight;
        total += Confusion::Cell::of(example.weight, (2 * example.repeat) - 1);
      }
      const Summary summary = window.examples.summary();
      Labels differing;
      std::ranges::set_symmetric_difference(labels_in(summary), labels, std::inserter(differing, differing.end()));
      REQUIRE_MESSAGE(differing.empty(), fmt::format("the engine has {} of {}",
                                                     labels_in(summary).count(differing.begin()->first), differing));
      const Confusion::Cell counted = summary.overall.confusion.total();
      REQUIRE(counted.examples == total.examples);
      REQUIRE(counted.weight.value() == total.weight.value());
      REQUIRE(counted.squares.value() == doctest::Approx(total.squares.value()).epsilon(1e-12));
      // No more pairs than examples, and none that was taken out without having been put in.
      if (window.pairs) REQUIRE(window.pairs->summary().overall.confusion.total().examples <= total.examples);
    }
  }
}

TEST_CASE("the engine agrees with the auditor after every step") {
  for (std::uint64_t seed = 0; seed < seeds(); ++seed) {
    CAPTURE(seed);
    Dice dice{seed};
    AuditSettings settings{std::array{20, 45, 3600}.at(dice.below(3)) * second, dice.below(3) * 7 * second};
    if (dice.chance(0.4)) settings.default_actual = 0;
    Rig rig{yaml_of(settings), seed};
    Auditor auditor{settings, rig.clock.now};
    Traffic traffic{dice};
    std::string story = yaml_of(settings);
    INFO(story);
    for (int step = 0, downtimes = 0; step < 100; ++step) {
      CAPTURE(step);
      if (const double choice = dice.uniform(); choice < 0.7 || step == 0) {
        std::string lines;
        for (int count = dice.chance(0.8) ? 1 : 4; count > 0; --count) {
          const AuditEvent event = traffic.next(rig.clock.now);
          lines += line_of(event);
          auditor.add(event);
        }
        story += fmt::format("at {}: {}", rig.clock.now, lines);
        REQUIRE(rig.send(lines).rejected == 0);
        auditor.pass(0);
      } else if (choice < 0.93) {
        const Millis time = (1 + dice.below(8)) * second;
        story += fmt::format("{} ms pass\n", time);
        rig.pass(time);
        auditor.pass(time);
      } else if (choice < 0.97) {
        const Millis time = ++downtimes <= 3 ? dice.below(20) * second : 0;
        story += fmt::format("down for {}\n", time);
        rig.restart(time);
        auditor.be_down_for(time);
        auditor.pass(0);
      } else {
        settings.settle = dice.below(3) * 7 * second;
        if (settings.default_actual) settings.default_actual = dice.below(2);
        rig.configure(yaml_of(settings, fmt::format(", compare_to: {}", dice.below(3))));
        story += yaml_of(settings);
        rig.pass(0);
        auditor.configure(settings);
        auditor.pass(0);
      }
      rig.engine.verify();
      const View view = rig.engine.view();
      compare(view.models.at(0), auditor, rig.clock.now);
      REQUIRE(view.models[0].intake->join.waiting_predictions == auditor.waiting_predictions());
    }
  }
}

TEST_CASE("a replay agrees with the auditor, and says the same for any order of rows that state their times") {
  for (std::uint64_t seed = 0; seed < seeds(); ++seed) {
    CAPTURE(seed);
    Dice dice{seed};
    AuditSettings settings{day, 0, dice.chance(0.4) ? std::optional{0} : std::nullopt};
    Auditor auditor{settings, Rig::start};
    Traffic traffic{dice};
    traffic.state_all_times();
    std::vector<AuditEvent> events;
    for (int count = 0; count < 100; ++count) {
      const AuditEvent event = traffic.next(Rig::start);
      // Between two outcomes of one time, or two predictions of one version, arrival decides.
      const auto ties = [&](const AuditEvent& other) {
        return other.id == event.id && other.stated_time == event.stated_time && other.is_outcome == event.is_outcome &&
               (event.is_outcome || other.version == event.version);
      };
      if (std::ranges::none_of(events, ties)) auditor.add(events.emplace_back(event));
    }
    auditor.pass(0);

    const Config config = parse_config(yaml_of(settings, ", compare_to: 0"), "test.yaml");
    std::set<std::vector<double>> results;
    for (int order = 0; order < 3; ++order) {
      Replay replay{config.settings, Rig::start, {}};
      Decoder decoder{config.mapping, replay.settings(), seed, "test"};
      std::ranges::shuffle(events, std::mt19937_64{seed + order});
      for (const AuditEvent& event : events) decoder.read(line_of(event));
      replay.add(decoder.builder.take());
      const View view = replay.finish();
      const ModelView& model = view.models.at(0);
      compare(model, auditor, Rig::start);
      std::vector<double> result(4);
      result[3] = static_cast<double>(model.intake->join[JoinResult::expired]);
      for (const VersionView& version : model.versions) {
        if (const auto& pairs = version.windows[0].pairs)
          result.at(std::stoi(version.name)) = pairs->summary().overall.confusion.total().weight.value();
      }
      results.insert(result);
    }
    REQUIRE(results.size() == 1);
  }
}

TEST_CASE("in a full join, an id that is scored every day keeps its own labels, at the weight of its sample") {
  for (std::uint64_t seed = 0; seed < seeds() / 10; ++seed) {
    CAPTURE(seed);
    Dice dice{seed};
    const AuditSettings settings{day};
    Rig rig{yaml_of(settings) + "limits: {join_memory: 256KiB}", seed};
    Auditor auditor{settings, rig.clock.now};
    int others = 1000;
    for (int round = 0; round < 12; ++round) {
      for (const bool is_outcome : {false, true}) {
        std::string lines;
        for (int id = 0; id < 80; ++id) {
          const auto actual = is_outcome ? std::optional{dice.below(2)} : std::nullopt;
          const AuditEvent event{id, is_outcome, rig.clock.now, 0, (1 + id + (80 * round)) / 1024.0, actual};
          auditor.add(event);
          lines += line_of(event);
          // These fill several chunks, so that a sweep is often still under way.
          for (int count = 0; count < 8; ++count) lines += line_of({++others, false, {}, 1, 0.5});
        }
        rig.send(lines);
        rig.pass(10);
        auditor.pass(10);
        if (dice.chance(0.2)) rig.restart();
        rig.engine.verify();
      }
    }
    Labels truth;
    for (const AuditExample& example : auditor.examples()) truth[example.score].at(example.actual) = 1;
    const Labels counted = labels_in(rig.engine.view().models[0].versions[0].windows[0].examples.summary());
    REQUIRE(counted.size() < truth.size());
    for (const auto& [score, weights] : counted) {
      const double weight = weights[0] + weights[1];
      REQUIRE(weights == std::array{weight * truth[score][0], weight * truth[score][1]});
      REQUIRE(4 * std::log2(weight) == doctest::Approx(std::abs(std::round(4 * std::log2(weight)))));
    }
  }
}

}  // namespace
}  // namespace recalld
