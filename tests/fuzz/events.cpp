// Any bytes, as a message and as CSV, through the log and the engine, into every message and report.

#include "lib/event/csv_reader.hpp"
#include "tests/fuzz/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace recalld;
  const std::string_view text{reinterpret_cast<const char*>(data), size};
  Rig rig{
      "limits: {line_size: 2KiB, join_memory: 2KiB, models: 6, versions: 2, classes: 4, segment_names: 2}\n"
      "defaults: {windows: [1m, 3], wait: 1m}\n"
      "models: {l: {score_type: logit}, r: {score_type: raw}, s: {settle: 1s, default_actual: 0, segments: [a.b]}}"};
  // What a line can give, a restart must be able to read.
  rig.on_command = [](const Command& command) {
    std::string bytes;
    command.encode(bytes);
    Command::decode(bytes);
  };
  const auto send = [&](std::string_view lines) {
    const Receipt receipt = rig.send(lines);
    for (const Rejection& rejection : receipt.rejections) expect_line(rejection.message + shown(rejection.model));
    expect_text(render_json(receipt));
  };
  expect_line(shown(text));
  send(text);
  rig.pass(2 * second);
  try {
    CsvReader{rig.decoder->builder.layout(), 2048, rig.decoder->builder}.read(text, true);
    send("");
  } catch (const UnusableFile& error) {
    expect_line(error.what());
    send(text);
  }
  for (const auto& [model, findings] : rig.engine.findings()) {
    for (const Finding& finding : findings) expect_line(finding.line(model));
  }
  rig.engine.verify();
  expect_text(reports_of(rig.engine.view()));
  rig.restart();
  rig.pass(hour);
  return 0;
}
