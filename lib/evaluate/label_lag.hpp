#pragma once

#include <array>
#include <vector>

#include "lib/base/bytes.hpp"
#include "lib/join/changes.hpp"
#include "lib/join/record.hpp"

namespace recalld {

/// Says when a prediction that has no label may be given up on by the drop test. Too soon, and labels that come in
/// an order tied to the decision (flagged cases first, a sorted nightly batch) would look like a change in recall.
class LabelLag {
 public:
  void take(const Changes& changes, const Clock& clock);
  /// Lets old delays fade, and arms the test for good once `wait` has passed.
  void advance(const Clock& clock, Millis wait);

  /// Whether the decisions have had labels at like rates.
  [[nodiscard]] bool armed() const { return armed_for_good_ || is_even(); }
  /// 1.25 times the 99th percentile of the outcomes' delays: of all, or of the latest if that is more.
  [[nodiscard]] Millis holdback() const;
  /// The age at which a prediction is given up on. None is, unless a later one has its label: nothing would be gained,
  /// and its own label may be the first of a slower kind.
  [[nodiscard]] Millis patience(const Clock& clock) const {
    if (!armed() || !newest_labelled_) return longest_wait;
    return std::max(holdback(), clock.uptime - *newest_labelled_ - Record::tick);
  }

  template <class Fields> void persist(Fields& fields) {
    fields(1, coverage_);
    fields(2, delays_);
    fields(3, started_);
    fields(4, faded_);
    fields(5, armed_for_good_);
    fields(6, recent_delays_);
    fields(7, newest_labelled_);
    fields(8, recent_count_);
  }
  void check() const {
    require(is_plausible(started_.value_or(0)) && is_plausible(faded_) && is_plausible(newest_labelled_.value_or(0)),
            "the label delays' age is out of range");
  }

 private:
  /// Eight bins to each power of two.
  using Delays = std::array<double, 320>;

  struct Coverage {
    double predictions = 0;
    double labels = 0;

    template <class Fields> void persist(Fields& fields) {
      fields(1, predictions);
      fields(2, labels);
    }
  };

  Coverage& coverage(ClassId decision) {
    const std::size_t index = decision == no_class ? 0 : decision;
    if (index >= coverage_.size()) coverage_.resize(index + 1);
    return coverage_[index];
  }
  [[nodiscard]] bool is_even() const;

  std::vector<Coverage> coverage_;
  /// From a prediction's arrival to its outcome's.
  Delays delays_{};
  Delays recent_delays_{};
  std::uint64_t recent_count_ = 0;
  /// When the last prediction that has a label arrived.
  std::optional<Millis> newest_labelled_;
  std::optional<Millis> started_;
  Millis faded_ = 0;
  bool armed_for_good_ = false;
};

}  // namespace recalld
