#pragma once

#include <string>
#include <vector>

namespace recalld {

/// A series about the process, which the engine knows nothing of. Names that end in `_total` are counters.
struct ProcessSample {
  std::string name;
  std::string help;
  double value = 0;
  std::vector<std::pair<std::string, std::string>> labels;
  /// For the status page, while this value means that the figures lack events.
  std::string problem;
};

}  // namespace recalld
