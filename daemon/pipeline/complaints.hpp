#pragma once

#include <fmt/core.h>

#include <set>

#include "daemon/system/log.hpp"
#include "daemon/system/process.hpp"
#include "lib/base/text.hpp"
#include "lib/engine/engine.hpp"

namespace recalld {

/// Tells the log what is wrong with the events, at a rate that a person can read.
class Complaints {
 public:
  void report(const std::string& origin, const Receipt& receipt) {
    unshown_ += receipt.rejected;
    for (const Rejection& rejection : receipt.rejections) {
      // By reason, so that a flood of one kind does not hide the first of another.
      if (++shown_[static_cast<std::size_t>(rejection.reason)] > lines_per_reason) continue;
      --unshown_;
      log::warning(fmt::format("rejected line {} from {}{} ({}): {}", rejection.line, origin,
                               rejection.model.empty() ? "" : ", model " + shown(rejection.model),
                               name_of(rejection.reason), rejection.message));
    }
  }

  /// To be called about once a second.
  void advise(const Engine& engine) {
    const Millis now = steady_time();
    if (now - period_start_ >= period) {
      if (unshown_ > 0)
        log::warning(fmt::format("{} more lines were rejected; see recalld_rejected_events_total", unshown_));
      period_start_ = now;
      shown_ = {};
      unshown_ = findings_shown_ = 0;
    }
    if (now - advised_at_ < second) return;
    advised_at_ = now;
    log_findings(engine.findings());
  }

 private:
  static constexpr std::size_t lines_per_reason = 5;
  static constexpr std::size_t findings_per_period = 20;
  static constexpr Millis period = 30 * second;

  /// Says when each is raised and when it clears. What is over the rate waits for a later call.
  void log_findings(const std::map<std::string, std::vector<Finding>>& all) {
    std::set<std::pair<std::string, std::string>> holding;
    for (const auto& [model, findings] : all) {
      for (const Finding& finding : findings) {
        const auto& key = *holding.emplace(model, finding.kind).first;
        if (logged_.contains(key) || ++findings_shown_ > findings_per_period) continue;
        logged_.insert(key);
        log::warning(finding.line(model));
      }
    }
    std::erase_if(logged_, [&](const auto& key) {
      if (holding.contains(key)) return false;
      log::info(fmt::format("the finding {} for the model {} has cleared", key.second, shown(key.first)));
      return true;
    });
  }

  std::array<std::size_t, reason_names.size()> shown_{};
  std::uint64_t unshown_ = 0;
  Millis period_start_ = steady_time();
  Millis advised_at_ = 0;
  std::size_t findings_shown_ = 0;
  /// By model and kind.
  std::set<std::pair<std::string, std::string>> logged_;
};

}  // namespace recalld
