#pragma once

#include "lib/base/cow.hpp"
#include "lib/engine/view.hpp"

namespace recalld {

/// One version's drop tests, and the story of what they saw.
class DropMonitor {
 public:
  /// A prediction has had its turn, with or without a label.
  void skip() { ++position_; }
  /// `headline`: the class is the positive one, or the model has none.
  void add(ClassId actual, bool hit, Instant time, const DropTest::Rule& rule, bool headline);

  [[nodiscard]] bool has_seen(ClassId id) const { return id < trails_->size() && (*trails_)[id].positives > 0; }
  DropTest& test(ClassId id);
  [[nodiscard]] Figure baseline(ClassId id, const DropTest::Rule& rule) const;
  [[nodiscard]] bool raised(ClassId positive) const;
  void accept(Instant now);
  void shift(const ClockShift& shift);

  [[nodiscard]] std::vector<DropTestView> tests(const Schema& schema) const;
  void fill(VersionView& view, const Schema& schema) const;

  template <class Archive> void serialize(Archive& archive) {
    archive(tests_, trails_, raised_, drops_, stretches_, stretch_size_, position_);
  }
  void check() const { require(trails_->size() == tests_.size(), "a version's drop tests disagree"); }

 private:
  struct Stretch {
    Instant time = no_time;
    std::uint64_t position = 0;
    std::uint64_t hits = 0;
    std::uint64_t positives = 0;

    template <class Archive> void serialize(Archive& archive) { archive(time, position, hits, positives); }
  };

  void end_drop(ClassId id, Instant time);
  void extend_timeline(bool hit, Instant time);

  std::vector<DropTest> tests_;
  Cow<std::vector<Trail>> trails_;
  std::size_t raised_ = 0;
  std::vector<Drop> drops_;
  std::vector<Stretch> stretches_;
  std::uint64_t stretch_size_ = 50;
  std::uint64_t position_ = 0;
};

DropTest::Rule drop_rule(const ModelSettings& settings, const std::string& class_name);

}  // namespace recalld
