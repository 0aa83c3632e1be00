#pragma once

#include "lib/base/cow.hpp"
#include "lib/evaluate/view.hpp"

namespace recalld {

/// One version's drop tests, and the story of what they saw.
class DropMonitor {
 public:
  /// A prediction has had its turn, with or without a label.
  void skip() { ++position_; }
  /// `headline`: the task covers the class.
  void add(ClassId actual, bool hit, Instant time, const DropTest::Rule& rule, bool headline);

  [[nodiscard]] bool has_seen(ClassId id) const {
    return id < hit_histories_->size() && (*hit_histories_)[id].positives > 0;
  }
  DropTest& test(ClassId id);
  [[nodiscard]] Figure baseline(ClassId id, const DropTest::Rule& rule) const;
  [[nodiscard]] bool raised(Task task) const;
  void accept(Instant now);
  void shift(const ClockShift& shift);

  [[nodiscard]] std::vector<DropTestView> tests(const Schema& schema) const;
  void fill(VersionView& view, const Schema& schema) const;

  template <class Fields> void persist(Fields& fields) {
    fields(1, tests_);
    fields(2, hit_histories_);
    fields(3, raised_);
    fields(4, drops_);
    fields(5, stretches_);
    fields(6, stretch_size_);
    fields(7, position_);
  }
  void check() const { require(hit_histories_->size() == tests_.size(), "a version's drop tests disagree"); }

 private:
  struct Stretch {
    Instant time = no_time;
    std::uint64_t position = 0;
    std::uint64_t hits = 0;
    std::uint64_t positives = 0;

    template <class Fields> void persist(Fields& fields) {
      fields(1, time);
      fields(2, position);
      fields(3, hits);
      fields(4, positives);
    }
  };

  void end_drop(ClassId id, Instant time);
  void extend_timeline(bool hit, Instant time);

  std::vector<DropTest> tests_;
  Cow<std::vector<HitHistory>> hit_histories_;
  std::size_t raised_ = 0;
  std::vector<Drop> drops_;
  std::vector<Stretch> stretches_;
  std::uint64_t stretch_size_ = 50;
  std::uint64_t position_ = 0;
};

DropTest::Rule drop_rule(const ModelSettings& settings, const std::string& class_name);

}  // namespace recalld
