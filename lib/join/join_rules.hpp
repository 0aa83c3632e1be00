#pragma once

#include <bitset>

#include "lib/join/rounds.hpp"

namespace recalld {

/// All that a join knows of its model's settings and classes.
struct JoinRules {
  Millis wait = 7 * day;
  Millis settle = 0;
  ClassId default_actual = no_class;
  Reach reach;
  std::size_t predictions_per_id = usual_predictions_per_id;
  /// The classes that no label may have.
  std::bitset<no_class + 1> foreign_classes;
  /// The class that a score is for.
  ClassId positive = no_class;
  ScoreType score_type = ScoreType::probability;
  /// The version that the others are paired with.
  std::optional<VersionId> rival;
  /// The versions whose turns are wanted whole.
  std::bitset<most_versions + 1> whole_turns;

  /// An id that comes back gets its labels at `Join::finish`, so that no order of arrival is slower than another.
  bool defers_rounds = false;
  /// A prediction with a time is held for its turn, even if it has no id.
  bool holds_timed = false;

  /// A late label then leaves its example's time as it is.
  [[nodiscard]] bool corrects_in_place() const { return default_actual != no_class; }
};

}  // namespace recalld
