// Any bytes, as a message and as CSV, through the engine and into every report.

#include "lib/base/text.hpp"
#include "lib/event/csv_reader.hpp"
#include "lib/report/json.hpp"
#include "tests/unit/rig.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace recalld;
  const std::string_view text{reinterpret_cast<const char*>(data), size};
  Rig rig{
      "limits: {line_size: 1KiB, join_memory: 2KiB}\ndefaults: {windows: [1m, 3], wait: 1m}\n"
      "models: {l: {score_type: logit}, r: {score_type: raw}, s: {settle: 1s, default_actual: 0, segments: [a.b]}}"};
  rig.send(text);
  rig.pass(2 * second);
  try {
    CsvReader{rig.decoder->builder.layout(), 1024, rig.decoder->builder}.read(text, true);
    rig.send("");
  } catch (const UnusableFile&) {
    rig.send(text);
  }
  const View view = rig.engine.view();
  if (!is_utf8(render_prometheus(view, {}, in_turn)) || !is_utf8(render_json(view, {}, in_turn))) std::abort();
  rig.pass(hour);
  return 0;
}
