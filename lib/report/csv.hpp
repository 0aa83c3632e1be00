#pragma once

#include "lib/report/period_row.hpp"

namespace recalld {

/// A row per period, with a column for each gauge that has no further label.
std::string render_csv(std::span<const PeriodRow> periods);

}  // namespace recalld
