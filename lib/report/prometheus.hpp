#pragma once

#include "lib/evaluate/view.hpp"
#include "lib/report/for_each.hpp"
#include "lib/report/process_sample.hpp"

namespace recalld {

/// The Prometheus text format, version 0.0.4.
std::string render_prometheus(const View& view, const std::vector<ProcessSample>& process, const ForEach& for_each);

}  // namespace recalld
