#include "daemon/files/offline_run.hpp"

#include <future>

#include "daemon/files/batch_queue.hpp"
#include "daemon/files/event_files.hpp"
#include "daemon/system/process.hpp"
#include "lib/event/batch_builder.hpp"

namespace recalld {

OfflineRun::OfflineRun(const std::vector<std::string>& paths, const Mapping& mapping, const Settings& settings,
                       Offline offline) {
  Engine engine{random_seed(), std::move(offline)};
  const Clock clock{wall_time()};
  const auto shared = std::make_shared<const Settings>(settings);
  engine.run({.kind = Command::Kind::configure, .clock = clock, .settings = shared});

  BatchBuilder builder{mapping, shared, engine.seed(), ""};
  EventFiles files{paths, builder.layout(), settings.limits};
  BatchQueue queue;
  auto reading = std::async(std::launch::async, [&] {
    const auto closer = queue.closer();
    files.read(builder, [&](bool last) {
      if (!last && !builder.full()) return;
      Batch batch = builder.take();
      batch.origin = files.current();
      queue.push(std::move(batch));
    });
  });
  const auto closer = queue.closer();
  while (auto batch = queue.pop()) {
    const Command command{Command::Kind::events, clock, std::move(*batch)};
    rejections.add(command.batch.origin, engine.run(command).rejections);
  }
  reading.get();

  engine.finish();
  view = engine.view();
  for (const auto& [key, rows] : view.rejected) rejections.count(key.second, rows);
  hints = engine.hints();
  missing_columns = files.missing_columns();
}

}  // namespace recalld
