#pragma once

#include "lib/report/period_row.hpp"

namespace recalld {

/// A report for people to read.
std::string render_table(const View& view, std::span<const PeriodRow> periods);
/// A row per period, with a column for each gauge that has no further label.
std::string render_csv(std::span<const PeriodRow> periods);

}  // namespace recalld
