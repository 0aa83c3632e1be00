#pragma once

#include "lib/evaluate/view.hpp"

namespace recalld {

/// The last few examples that a version got wrong. They are not saved, so that ids stay off the disk.
class RecentMisses {
 public:
  void add(std::string_view id, const Example& example) {
    Miss& miss = misses_[next_++ % misses_.size()];
    miss.id = id;
    miss.time = example.predicted_at;
    miss.example = static_cast<const ExampleCore&>(example);
  }

  void remove(const Example& example) {
    for (Miss& miss : misses_) {
      if (miss.example.key == example.key && miss.example.stamp == example.stamp && miss.example.value == example.value)
        miss.id.clear();
    }
  }

  void shift(const ClockShift& shift) {
    for (Miss& miss : misses_) shift.move(miss.time);
  }

  /// Oldest first.
  [[nodiscard]] std::vector<Miss> list() const {
    std::vector<Miss> list;
    for (std::size_t number = next_; number < next_ + misses_.size(); ++number) {
      if (const Miss& miss = misses_[number % misses_.size()]; !miss.id.empty()) list.push_back(miss);
    }
    return list;
  }

 private:
  std::array<Miss, 20> misses_;
  std::size_t next_ = 0;
};

}  // namespace recalld
