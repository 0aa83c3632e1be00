#include <doctest/doctest.h>
#include <fcntl.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "daemon/storage/restore.hpp"
#include "lib/persist/field_reader.hpp"
#include "lib/persist/field_writer.hpp"
#include "tests/unit/rig.hpp"

namespace recalld {
namespace {

TEST_SUITE_BEGIN("state");

namespace fs = std::filesystem;

struct Scratch {
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { fs::remove_all(path); }

  fs::path path = fs::temp_directory_path() / fmt::format("recalld-test-{}", std::random_device{}());
};

std::string busy_traffic(Dice& dice, int& id) {
  std::string lines;
  for (const int end = id + 500; id < end; ++id) {
    for (const char* version : {"a", "b"}) {
      lines += prediction(id, dice.uniform(),
                          fmt::format(R"(,"version":"{}","weight":{},"segments":{{"s":{}}})", version,
                                      1 + dice.below(2), dice.below(3)));
    }
    lines += outcome(id + 200 - dice.below(3000), dice.bit(0.4));
    lines += fmt::format("{{\"model\":\"m\",\"scores\":[{},0,1],\"actual\":{}}}\n", dice.normal(), dice.below(4));
    std::array<double, 40> scores{};
    for (double& score : scores) score = dice.normal();
    if (id % 10 == 0)
      lines += fmt::format("{{\"model\":\"many\",\"scores\":{},\"actual\":{}}}\n", scores, dice.below(scores.size()));
  }
  return lines;
}

TEST_CASE("an engine that was saved and loaded goes on exactly as one that was not") {
  const std::string yaml =
      "limits: {join_memory: 512KiB}\ndefaults: {windows: [all, 10s, 100], settle: 2s, wait: 20s, default_actual: "
      "0}\nmodels: {m: {score_type: logit}, many: {score_type: logit}}";
  Rig steady{yaml};
  Engine restarted{steady.engine.seed()};
  steady.on_command = [&](const Command& command) {
    std::string bytes;
    command.encode(bytes);
    restarted.run(Command::decode(bytes));
  };
  steady.configure(yaml);
  Dice dice{5};
  for (int round = 0, id = 0; round < 40; ++round) {
    steady.send(busy_traffic(dice, id));
    steady.pass(700);
    restarted = loaded(saved(restarted));
  }
  REQUIRE(steady.results(JoinResult::shed) > 0);
  const bool same = metrics_of(restarted) == metrics_of(steady.engine);
  CHECK(same);
}

struct Before {
  std::int64_t kept = 0;
  std::map<std::string, std::vector<double>> dropped;
  std::string last;

  template <class Fields> void persist(Fields& fields) {
    fields(1, kept);
    fields(2, dropped);
    fields(4, last);
  }
};

struct After {
  double kept = 0;
  int added = 7;
  std::string last;

  template <class Fields> void persist(Fields& fields) {
    fields(1, kept);
    fields(3, added);
    fields(4, last);
  }
};

TEST_CASE("a field that the data lacks keeps its default, and one that the type lacks is skipped") {
  const auto after = from_bytes<std::vector<After>>(to_bytes(std::vector<Before>(2, {-3, {{"a", {0.5, 2}}}, "z"})));
  REQUIRE(after.size() == 2);
  CHECK(after[1].kept == -3);
  CHECK(after[1].added == 7);
  CHECK(after[1].last == "z");
}

Engine restored(const StateFolder& folder) {
  Quarantine quarantine{folder};
  return restore(folder, quarantine, 0).engine;
}

const fs::path fixture = RECALLD_SOURCE "/tests/fixtures/state-format-1";

TEST_CASE("state of format 1 opens whole") {
  const Scratch scratch;
  fs::copy(fixture, scratch.path);
  Rig rig;
  rig.engine = restored(StateFolder{scratch.path});
  rig.clock = rig.engine.clock();
  rig.configure(read_small_file(fixture / "recalld.yaml"));
  CHECK(rig.get("window_examples") == 3);
  CHECK(rig.get("segment_recall", {"country", "DE"}) == 0.5);
  rig.send(R"({"model":"fraud","id":"waiting","actual":"fraud"})");
  CHECK(rig.get("recall") == doctest::Approx(2.0 / 3));
  CHECK(rig.intake(1).events[static_cast<std::size_t>(EventKind::example)] == 1);
}

TEST_CASE("no flipped bit or cut goes unnoticed, and a damaged file is left as it is") {
  const Scratch scratch;
  fs::copy(fixture, scratch.path);
  const StateFolder folder{scratch.path};
  for (const auto& entry : fs::directory_iterator{fixture}) {
    if (entry.path().has_extension()) continue;
    const std::string path = scratch.path / entry.path().filename();
    const std::string whole = read_small_file(entry.path());
    const auto refused = [&](const std::string& bytes) {
      File{path, O_WRONLY | O_TRUNC}.write(bytes);
      try {
        restored(folder);
        return false;
      } catch (const StateError& error) {
        return std::string_view{error.what()}.find(path) != std::string_view::npos && read_small_file(path) == bytes;
      }
    };
    const bool is_log = entry.path().filename() != "snapshot";
    for (std::size_t at = 0; at < whole.size(); at += at < 100 ? 1 : 13) {
      CAPTURE(at);
      std::string flipped = whole;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << (at % 8)));
      REQUIRE(refused(flipped));
      // A log's last frame may be torn by a crash, so there a cut is repaired.
      REQUIRE(refused(whole.substr(0, at)) == (!is_log || at < file_start({}).size()));
    }
    REQUIRE_FALSE(refused(whole));
  }
}

}  // namespace
}  // namespace recalld
