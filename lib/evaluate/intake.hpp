#pragma once

#include "lib/event/batch.hpp"

namespace recalld {

/// What became of a batch's lines.
struct Receipt {
  std::uint64_t accepted = 0;
  std::uint64_t rejected = 0;
  /// The first few, and the first of each reason, by line.
  std::vector<Rejection> rejections;
};

/// A batch on its way through the engine.
class Intake {
 public:
  /// The id that some model has for one of the batch's names.
  struct Resolved {
    std::uint32_t model = 0;
    std::uint16_t id = 0;
  };

  explicit Intake(const Batch& source)
      : batch(&source), classes(source.names.size()), versions(source.names.size()), segments(source.names.size()) {}

  [[nodiscard]] const Event& event() const { return batch->events[index]; }
  [[nodiscard]] Instant time() const { return event().time == no_time ? arrival : event().time; }
  [[nodiscard]] const std::string& name(NameId id) const { return batch->names[id]; }

  /// Rejects the current event, and returns false.
  template <class Describe> [[gnu::cold, gnu::noinline]] bool refuse(Reason why, const Describe& describe) {
    ++rejected[{event().model, why}];
    if (budget_.allows(why)) rejections.push_back({why, batch->line_of(index), name(event().model), describe()});
    return false;
  }

  const Batch* batch;
  /// The time of events that give none.
  Instant arrival = no_time;
  std::size_t index = 0;
  const Details* details = nullptr;
  std::vector<Resolved> classes;
  std::vector<Resolved> versions;
  std::vector<Resolved> segments;
  std::map<std::pair<NameId, Reason>, std::uint64_t> rejected;
  std::vector<Rejection> rejections;

 private:
  MessageBudget budget_;
};

}  // namespace recalld
