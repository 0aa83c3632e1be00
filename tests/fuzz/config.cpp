// Any text is a ConfigError, or a config that an engine runs under.

#include "tests/fuzz/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace recalld;
  try {
    Rig rig{std::string{reinterpret_cast<const char*>(data), size}};
    rig.send(prediction(1, 0.9) + outcome(1, 1) + example(0.2, 0, R"(,"model":"fraud")"));
    rig.restart();
    rig.pass(day);
    expect_text(reports_of(rig.engine.view()));
  } catch (const ConfigError& error) {
    expect_line(error.what());
  }
  return 0;
}
