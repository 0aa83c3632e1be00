// Any bytes, as what lies behind the checksums of a snapshot, a log or a shard's summary, and as the files themselves.
// They are refused, or give an engine that runs and reports. The first byte says which they are.

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "daemon/storage/repair.hpp"
#include "daemon/storage/restore.hpp"
#include "lib/fleet/fleet.hpp"
#include "lib/fleet/shard_summary.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace recalld {
namespace {

namespace fs = std::filesystem;

enum class Input : std::uint8_t { snapshot, command, summary, snapshot_file, log_file, kinds };

constexpr const char* fixture = RECALLD_SOURCE "/tests/fixtures/state-format-1";

const std::string traffic = read_small_file(RECALLD_SOURCE "/tests/fuzz/seeds/events/models.jsonl");

Rig rig_with_data() {
  Rig rig{
      "defaults: {windows: [1m, 3], wait: 1m}\n"
      "models: {l: {score_type: logit, windows: [all]}, s: {settle: 1s, default_actual: 0}}"};
  rig.send(traffic);
  rig.pass(second);
  return rig;
}

void exercise(Engine engine) {
  Rig rig;
  rig.clock = engine.clock();
  rig.engine = std::move(engine);
  rig.send(traffic);
  reports_of(rig.engine.view());
  rig.pass(hour);
}

void open_with(const char* name, std::string_view bytes) {
  const fs::path path = fs::temp_directory_path() / ("recalld-fuzz-" + std::to_string(::getpid()));
  fs::remove_all(path);
  fs::copy(fixture, path);
  File{path / name, O_WRONLY | O_TRUNC}.write(bytes);
  repair(path);
  const StateFolder folder{path};
  Quarantine quarantine{folder};
  restore(folder, quarantine, 0);
  fs::remove_all(path);
}

void try_as(Input input, std::string_view bytes) {
  if (input == Input::snapshot) {
    exercise(loaded(bytes));
  } else if (input == Input::command) {
    const Command command = Command::decode(bytes);
    Rig rig = rig_with_data();
    if (command.settings && !rig.engine.conflict_with(*command.settings).empty()) return;
    rig.engine.run(command);
    exercise(std::move(rig.engine));
  } else if (input == Input::summary) {
    Fleet fleet;
    fleet.receive(bytes);
    fleet.test(Rig::start);
    reports_of(fleet.view(Rig::start));
  } else {
    open_with(input == Input::log_file ? "log-0000000002" : "snapshot", bytes);
  }
}

/// The seeds are made afresh, so that they are always in today's format.
void write_seeds(const fs::path& folder) {
  int number = 0;
  const auto write = [&](Input input, const std::string& bytes) {
    File{folder / ("seed-" + std::to_string(++number)), O_WRONLY | O_CREAT | O_TRUNC}.write(static_cast<char>(input) +
                                                                                            bytes);
  };
  Rig rig = rig_with_data();
  write(Input::snapshot, saved(rig.engine));
  write(Input::summary, summarize_shard(rig.engine.view(), 0, 2));
  for (const std::string& line : split(traffic, '\n')) {
    Rig small{"defaults: {windows: [1m, 3]}"};
    small.on_command = [&](const Command& command) {
      std::string bytes;
      command.encode(bytes);
      write(Input::command, bytes);
    };
    small.send(line);
    write(Input::snapshot, saved(small.engine));
    if (line.empty()) small.configure("defaults: {windows: [5m, 10], classes: [0, 1], costs: {1: {0: 2}}}");
  }
  write(Input::snapshot_file, read_small_file(fs::path{fixture} / "snapshot"));
  write(Input::log_file, read_small_file(fs::path{fixture} / "log-0000000002"));
}

}  // namespace
}  // namespace recalld

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {  // NOLINT(readability-identifier-naming)
  for (const char* argument : std::span{*arguments, static_cast<std::size_t>(*count)}) {
    if (std::string_view{argument}.ends_with("corpus/state")) recalld::write_seeds(argument);
  }
  return 0;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

/// Fields go by position, so a change of length mostly ends the reading at once. Most changes keep it.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  recalld::Dice dice{seed};
  if (size < 2 || dice.chance(0.25)) return LLVMFuzzerMutate(data, size, most);
  // Long runs of zeros are empty bins, where little can go wrong.
  std::size_t at = 1 + dice.below(static_cast<int>(size) - 1);
  while (at + 4 < size && (data[at] | data[at + 2] | data[at + 4]) == 0) ++at;
  data[at] = dice.below(dice.chance(0.5) ? 6 : 256);
  return size;
}
// NOLINTEND(readability-identifier-naming)

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace recalld;
  if (size == 0 || data[0] >= static_cast<std::uint8_t>(Input::kinds)) return -1;
  try {
    try_as(static_cast<Input>(data[0]), {reinterpret_cast<const char*>(data) + 1, size - 1});
  } catch (const FormatError&) {        // NOLINT(bugprone-empty-catch): that is the refusal
  } catch (const std::out_of_range&) {  // NOLINT(bugprone-empty-catch): an id with no name, which fails one report
  }
  return 0;
}
