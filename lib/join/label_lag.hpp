#pragma once

#include <array>
#include <vector>

#include "lib/base/bytes.hpp"
#include "lib/stats/example.hpp"

namespace recalld {

/// Says when a prediction that has no label may be given up on by the drop test. Too soon, and labels that come in
/// an order tied to the decision (flagged cases first, a sorted nightly batch) would look like a change in recall.
class LabelLag {
 public:
  void predicted(ClassId decision) { ++coverage(decision).predictions; }
  /// `delay` runs from the prediction's arrival to its label's.
  void labelled(ClassId decision, Millis delay);
  /// Lets old delays fade, and arms the test for good once `wait` has passed.
  void advance(const Clock& clock, Millis wait);

  /// Whether the decisions have had labels at like rates.
  [[nodiscard]] bool armed() const { return armed_for_good_ || is_even(); }
  /// 1.25 times the 99th percentile of the delays.
  [[nodiscard]] Millis holdback() const;

  template <class Archive> void serialize(Archive& archive) {
    archive(coverage_, delays_, started_, faded_, armed_for_good_);
  }
  void check() const {
    require(is_plausible(started_.value_or(0)) && is_plausible(faded_), "the label delays' age is out of range");
  }

 private:
  struct Coverage {
    double predictions = 0;
    double labels = 0;

    template <class Archive> void serialize(Archive& archive) { archive(predictions, labels); }
  };

  Coverage& coverage(ClassId decision) {
    const std::size_t index = decision == no_class ? 0 : decision;
    if (index >= coverage_.size()) coverage_.resize(index + 1);
    return coverage_[index];
  }
  [[nodiscard]] bool is_even() const;

  std::vector<Coverage> coverage_;
  /// Eight bins to each power of two.
  std::array<double, 320> delays_{};
  std::optional<Millis> started_;
  Millis faded_ = 0;
  bool armed_for_good_ = false;
};

}  // namespace recalld
