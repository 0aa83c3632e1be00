#pragma once

#include <fmt/core.h>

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
      unshown_ = 0;
    }
    if (now - advised_at_ < second) return;
    advised_at_ = now;
    // An outcome may well come first, so a hint waits a little for the prediction.
    std::map<std::string, Millis> due;
    std::size_t given = 0;
    for (const auto& [model, hint] : engine.hints()) {
      Millis& time = due[model] = hint_due_.contains(model) ? hint_due_[model] : now + hint_after;
      if (now < time) continue;
      if (++given <= lines_per_reason) log::warning(hint);
      time = now + hour;
    }
    hint_due_ = std::move(due);
  }

 private:
  static constexpr std::size_t lines_per_reason = 5;
  static constexpr Millis period = 30 * second;
  static constexpr Millis hint_after = 3 * second;

  std::array<std::size_t, reason_names.size()> shown_{};
  std::uint64_t unshown_ = 0;
  Millis period_start_ = steady_time();
  Millis advised_at_ = 0;
  std::map<std::string, Millis> hint_due_;
};

}  // namespace recalld
