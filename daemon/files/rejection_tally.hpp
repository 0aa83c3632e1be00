#pragma once

#include <map>
#include <span>

#include "lib/event/rejection.hpp"

namespace recalld {

/// Sums rejected rows up by cause, for the end of a run.
class RejectionTally {
 public:
  void add(const std::string& path, std::span<const Rejection> rejections);
  void count(Reason reason, std::uint64_t rows) { causes_[reason].rows += rows; }
  /// Empty if nothing was rejected.
  [[nodiscard]] std::string text() const;

 private:
  struct Cause {
    std::uint64_t rows = 0;
    std::string first;
  };
  std::map<Reason, Cause> causes_;
};

}  // namespace recalld
