#include "daemon/files/rejection_tally.hpp"

#include <fmt/core.h>

namespace recalld {

void RejectionTally::add(const std::string& path, std::span<const Rejection> rejections) {
  for (const Rejection& rejection : rejections) {
    std::string& first = causes_[rejection.reason].first;
    if (first.empty())
      first = fmt::format("{}, line {}: {}", path == "-" ? "standard input" : path, rejection.line, rejection.message);
  }
}

std::string RejectionTally::text() const {
  std::uint64_t total = 0;
  std::string lines;
  for (const auto& [reason, cause] : causes_) {
    total += cause.rows;
    if (cause.rows > 0) lines += fmt::format("  {} {}; the first is {}\n", cause.rows, name_of(reason), cause.first);
  }
  return total == 0 ? "" : fmt::format("{} {} rejected:\n{}", total, total == 1 ? "row" : "rows", lines);
}

}  // namespace recalld
