#pragma once

#include "lib/base/cow.hpp"
#include "lib/evaluate/view.hpp"

namespace recalld {

/// Learns what is normal for a version from its own stream.
///
/// A reference misleads when it is small, or when only some decisions get labels. So it is the first run of 5,000
/// consecutive predictions in which 95% of each predicted class have real labels.
class ReferenceLearner {
 public:
  static constexpr std::uint64_t size = 5000;

  /// Takes each prediction as it arrives.
  void predicted(const Example& prediction) {
    if (first_count_ >= size) [[likely]]
      return;
    ++first_count_;
    first_.write().add(prediction, Subject::predictions);
  }
  /// Takes each prediction in order, once its label has had time to come.
  void take_turn(const Example& example);

  [[nodiscard]] bool done() const { return done_; }
  /// Leaves a reference that is there already.
  void fill(Baselines& baselines, const ModelSettings& settings, bool scored) const;

  template <class Fields> void persist(Fields& fields) {
    fields(1, first_);
    fields(2, first_count_);
    fields(3, run_);
    fields(4, run_count_);
    fields(5, coverage_);
    fields(6, done_);
    fields(7, uneven_);
  }

 private:
  Cow<Summary> first_;
  std::uint64_t first_count_ = 0;
  Cow<Summary> run_;
  std::uint64_t run_count_ = 0;
  /// By predicted class: predictions, and those with labels.
  std::map<ClassId, std::pair<std::uint64_t, std::uint64_t>> coverage_;
  bool done_ = false;
  bool uneven_ = false;
  /// Of `run_` or `first_`, once that is complete.
  mutable std::shared_ptr<const Reference> reference_;
};

/// How many classes have examples.
std::size_t actual_classes(const Summary& summary);

}  // namespace recalld
