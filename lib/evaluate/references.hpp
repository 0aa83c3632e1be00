#pragma once

#include "lib/evaluate/classes.hpp"
#include "lib/evaluate/segments.hpp"
#include "lib/evaluate/versions.hpp"

namespace recalld {

/// What is normal for a model's versions: the examples of its `reference` file, or else what each learns.
class References {
 public:
  /// Gives the file's classes and segments their ids.
  void configure(const std::shared_ptr<const ModelSettings>& settings, Classes& classes, Segments& segments,
                 const Limits& limits);

  /// Whether the version still needs its predictions' turns, whole.
  [[nodiscard]] bool learns(const Version& version, bool scored) const {
    return !version.learner.done() && scored && !file_ && settings_->default_actual.empty();
  }
  /// The least recall of a class that the file vouches for.
  [[nodiscard]] Figure recall(ClassId id) const { return id < recalls_.size() ? recalls_[id] : std::nullopt; }
  void fill(Baselines& baselines, const Version& version, const Schema& schema, bool scored) const;

 private:
  std::shared_ptr<const ModelSettings> settings_;
  std::shared_ptr<const Reference> file_;
  std::string file_positive_;
  /// By class.
  std::vector<Figure> recalls_;
};

}  // namespace recalld
