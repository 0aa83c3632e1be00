// Any bytes, as a snapshot and as a log, either restore or are refused as damaged.

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "daemon/storage/state_folder.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace recalld;
  namespace fs = std::filesystem;
  const fs::path path = fs::temp_directory_path() / ("recalld-fuzz-" + std::to_string(::getpid()));
  for (const char* name : {"snapshot", "log-0000000002"}) {
    fs::copy(RECALLD_SOURCE "/tests/fixtures/state-format-1", path);
    File{path / name, O_WRONLY | O_TRUNC}.write({reinterpret_cast<const char*>(data), size});
    try {
      std::ignore = StateFolder{path}.restore(0).engine.view();
    } catch (const StateError&) {  // NOLINT(bugprone-empty-catch): that is the refusal
    }
    fs::remove_all(path);
  }
  return 0;
}
