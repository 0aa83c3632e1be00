#pragma once

#include "lib/report/period_row.hpp"

namespace recalld {

/// A report for people to read.
std::string render_table(const View& view, std::span<const PeriodRow> periods);

}  // namespace recalld
