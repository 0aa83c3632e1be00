#pragma once

#include <memory>
#include <mutex>

#include "lib/stats/score_map.hpp"
#include "lib/stats/summary.hpp"

namespace recalld {

/// What is normal for a version. Every window and period is held against it, so what they need is worked out once, by
/// the first reader.
class Reference {
 public:
  enum class Source : std::uint8_t {
    file,
    learned,
    /// No labels, so it shows drift and gives no estimates.
    first_predictions,
  };

  /// One class's scores.
  struct Scores {
    Scores(const Ranking& ranking, double size);

    ScoreMap map;
    /// The deciles' ascending edges, and the share of the weight between them.
    std::vector<double> edges;
    std::vector<double> shares;
  };

  Reference(std::shared_ptr<const Summary> summary, Source source) : summary_(std::move(summary)), source_(source) {}

  [[nodiscard]] const Summary& summary() const { return *summary_; }
  [[nodiscard]] Source source() const { return source_; }
  [[nodiscard]] bool labelled() const { return source_ != Source::first_predictions; }
  /// Those of a binary task's positive class, or else of the class `id`. Null if there are none.
  [[nodiscard]] const Scores* scores(ClassId id, Task task) const;

 private:
  std::shared_ptr<const Summary> summary_;
  Source source_;
  mutable std::once_flag prepared_;
  mutable std::optional<Scores> binary_;
  mutable std::vector<std::optional<Scores>> by_class_;
};

}  // namespace recalld
