#pragma once

#include "daemon/files/rejection_tally.hpp"
#include "lib/replay/replay.hpp"
#include "lib/settings/config.hpp"

namespace recalld {

/// The figures of some files.
struct OfflineRun {
  /// One thread reads and decodes while the caller's counts.
  OfflineRun(const std::vector<std::string>& paths, const Mapping& mapping, const Settings& settings,
             std::optional<Periods> periods);

  View view;
  RejectionTally rejections;
  /// As EventFiles gives them.
  std::string missing_columns;
};

}  // namespace recalld
