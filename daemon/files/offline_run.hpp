#pragma once

#include "daemon/files/rejection_tally.hpp"
#include "lib/engine/engine.hpp"
#include "lib/settings/config.hpp"

namespace recalld {

/// The engine's verdict on some files.
struct OfflineRun {
  /// One thread reads and decodes while the caller's counts.
  OfflineRun(const std::vector<std::string>& paths, const Mapping& mapping, const Settings& settings, Offline offline);

  View view;
  RejectionTally rejections;
  std::map<std::string, std::string> hints;
  /// As EventFiles gives them.
  std::string missing_columns;
};

}  // namespace recalld
