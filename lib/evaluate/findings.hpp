#pragma once

#include "lib/evaluate/model.hpp"

namespace recalld {

/// Draws the findings of some models, each of which may be the cause of another's.
class Findings {
 public:
  /// Outcomes count as unmatched once they have been so for `grace`, since they may well come first.
  Findings(const ModelMap& models, const Clock& clock, Millis grace);

  [[nodiscard]] std::vector<Finding> of(const Model& model) const;

 private:
  [[nodiscard]] bool has_unmatched(const Model& model) const;
  [[nodiscard]] std::string unmatched_outcomes(const Model& model) const;

  const Clock* clock_;
  Millis grace_;
  /// The models with predictions and no outcome, and those with unmatched outcomes and no prediction.
  std::vector<std::string> without_outcomes_;
  std::map<std::string, std::string> without_predictions_;
};

}  // namespace recalld
