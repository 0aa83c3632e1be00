#include "daemon/files/offline_run.hpp"

#include <future>

#include "daemon/files/batch_queue.hpp"
#include "daemon/files/event_files.hpp"
#include "daemon/system/process.hpp"
#include "lib/event/batch_builder.hpp"

namespace recalld {

OfflineRun::OfflineRun(const std::vector<std::string>& paths, const Mapping& mapping, const Settings& settings,
                       std::optional<Periods> periods) {
  Replay replay{settings, wall_time(), std::move(periods)};
  BatchBuilder builder{mapping, replay.settings(), random_seed(), ""};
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
  while (const auto batch = queue.pop()) rejections.add(batch->origin, replay.add(*batch).rejections);
  reading.get();

  view = replay.finish();
  for (const auto& [key, rows] : view.rejected) rejections.count(key.second, rows);
  missing_columns = files.missing_columns();
}

}  // namespace recalld
