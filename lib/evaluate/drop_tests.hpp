#pragma once

#include "lib/evaluate/references.hpp"

namespace recalld {

/// Gives each turn to the drop test of its version and class, and starts those tests from what is known to be normal.
class DropTests {
 public:
  DropTests(const Classes& classes, Versions& versions, const References& references)
      : classes_(&classes), versions_(&versions), references_(&references) {}

  void configure(const std::shared_ptr<const ModelSettings>& settings) {
    settings_ = settings;
    rules_.clear();
  }
  void take(std::span<const Turn> turns);
  /// Whether a test may ever look at labels of this class. While classes are being learned, the task may change.
  [[nodiscard]] bool watches(ClassId id, Task task) const {
    return id != no_class && (!classes_->fixed() || task.covers(id));
  }
  void fill(Baselines& baselines, const Version& version, const Schema& schema) const;

 private:
  void start(Version& version, ClassId id) const;

  const Classes* classes_;
  Versions* versions_;
  const References* references_;
  std::shared_ptr<const ModelSettings> settings_;
  /// By class.
  std::vector<DropTest::Rule> rules_;
};

}  // namespace recalld
