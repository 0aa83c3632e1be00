#pragma once

// Consumers of changes that only add to a version's own lists.

#include "lib/evaluate/versions.hpp"

namespace recalld {

/// Puts predictions, examples and pairs in the windows and counters, and takes them out.
void count_changes(const Changes& changes, Versions& versions, const Clock& clock);
/// `batch` has the ids of the events that caused the changes.
void note_misses(const Changes& changes, Versions& versions, const Batch& batch, Task task);

}  // namespace recalld
