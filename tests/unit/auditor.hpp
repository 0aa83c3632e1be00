#pragma once

// The contract of docs/concepts.md for one model, kept plain: every label is worked out from all of an id's events.

#include <list>
#include <map>
#include <optional>
#include <vector>

#include "lib/base/time.hpp"

namespace recalld {

struct AuditEvent {
  int id = 0;
  bool is_outcome = false;
  std::optional<Instant> stated_time;
  int version = 0;
  double score = 0;
  std::optional<int> actual;
  double weight = 1;
};

struct AuditSettings {
  Millis wait = 0;
  Millis settle = 0;
  std::optional<int> default_actual;
};

struct AuditExample {
  int version = 0;
  double score = 0;
  int actual = 0;
  double weight = 1;
  /// Its number among those that are one case.
  int repeat = 1;
  Instant time = 0;
};

class Auditor {
 public:
  explicit Auditor(const AuditSettings& settings, Instant now) : settings_(settings), now_(now) {}

  void add(const AuditEvent& event);
  /// Lets time pass, and settles and forgets what is due. A message ends with no time passing.
  void pass(Millis time);
  void be_down_for(Millis time);
  void configure(const AuditSettings& settings);

  [[nodiscard]] std::vector<AuditExample> examples() const;
  /// By version, less duplicates.
  [[nodiscard]] int predictions(int version) const { return made_.contains(version) ? made_.at(version) : 0; }
  [[nodiscard]] int waiting_predictions() const;

 private:
  struct Label {
    int actual = 0;
    double weight = 1;
    Instant time = 0;
    int repeat = 1;
    bool is_default = false;

    bool operator==(const Label&) const = default;
  };
  struct Held : AuditEvent {
    Instant time = 0;
    Millis arrival = 0;
    /// A prediction before it has been forgotten.
    bool follows_forgotten = false;
    /// From an outcome that has been forgotten.
    std::optional<Label> kept;
    bool settled = false;
    std::optional<Label> label;
    std::optional<AuditExample> counted;
  };
  struct Downtime {
    Instant start = 0;
    Millis length = 0;
    Millis uptime = 0;
  };
  using Events = std::vector<Held*>;

  /// In order of time.
  Events events_of(int id);
  [[nodiscard]] bool reaches(const Held& outcome, const Held& prediction) const;
  static bool is_rescored(const Events& events, std::size_t place);
  /// The place of the outcome that labels a prediction.
  [[nodiscard]] std::optional<std::size_t> outcome_of(const Events& events, std::size_t place) const;
  [[nodiscard]] std::optional<Label> label_of(const Events& events, std::size_t place) const;
  void set_label(Held& prediction, std::optional<Label> label) const;
  void settle(Held& prediction) const;
  void forget(Held& prediction);
  [[nodiscard]] bool is_due(const Held& prediction) const { return prediction.time + settings_.settle <= now_; }

  AuditSettings settings_;
  Instant now_;
  Millis uptime_ = 0;
  std::vector<Downtime> downtimes_;
  /// In order of arrival.
  std::list<Held> held_;
  std::vector<AuditExample> final_;
  std::map<int, int> made_;
};

}  // namespace recalld
