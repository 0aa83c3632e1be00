#pragma once

#include "lib/evaluate/drop_tests.hpp"
#include "lib/evaluate/event_check.hpp"
#include "lib/evaluate/evidence.hpp"
#include "lib/evaluate/label_lag.hpp"
#include "lib/join/join.hpp"

namespace recalld {

/// One model: its events go through the check into the join, and the join's changes to their consumers.
class Model {
 public:
  Model(std::string name, Context& context);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() = default;

  /// Why these settings would make its data mean something else; empty if they would not.
  [[nodiscard]] std::string conflict_with(const ModelSettings& settings) const;
  [[nodiscard]] bool is_reset_by(const ModelSettings& settings) const {
    return !has_events() || settings.generation > generation_;
  }
  /// Takes up the context's settings.
  void configure();

  /// Takes the intake's current event; false if it was rejected. `consume` must follow before the model is left.
  bool add(Intake& intake);
  /// Empties the buffer of changes. `batch` is that of the events that caused them, if any did.
  void consume(const Batch* batch = nullptr);
  void take_turns(std::span<const Turn> turns, std::span<const Example> whole_turns);
  /// Takes the lines of a batch that were rejected under its name.
  void note_rejected(const Intake& intake, NameId name);

  // These go as far as `budget` allows, and take the work done from it.
  /// Settles, tests and expires what is due in the join.
  void advance(std::ptrdiff_t& budget);
  /// Ages the windows and retires quiet versions.
  void age(std::ptrdiff_t& budget);
  void shift(const ClockShift& shift);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const ModelSettings& settings() const { return *settings_; }
  [[nodiscard]] Join& join() { return join_; }
  [[nodiscard]] Versions& versions() { return versions_; }
  [[nodiscard]] const Classes& classes() const { return classes_; }
  [[nodiscard]] const DropTests& drop_tests() const { return drop_tests_; }
  [[nodiscard]] const Evidence& evidence() const { return evidence_; }
  [[nodiscard]] std::uint64_t events(EventKind kind) const { return events_[static_cast<std::size_t>(kind)]; }
  [[nodiscard]] bool has_events() const { return events_ != decltype(events_){}; }

  [[nodiscard]] const std::shared_ptr<const Schema>& schema() const;
  [[nodiscard]] Baselines baselines(const Version& version) const;
  [[nodiscard]] ModelView view() const;

  template <class Fields> void persist(Fields& fields) {
    fields(1, classes_);
    fields(2, segments_);
    fields(3, join_);
    fields(4, versions_);
    fields(5, lag_);
    fields(6, check_);
    fields(7, events_);
    fields(8, last_event_);
    fields(9, generation_);
    fields(10, evidence_);
  }
  /// For a model that was loaded. Throws FormatError if it would lead outside its own lists.
  void restore();

 private:
  template <class Event> bool join_event(Intake& intake, const Event& event);
  void update_rules();
  [[nodiscard]] Millis patience() const;

  std::string name_;
  Context* context_;
  std::shared_ptr<const ModelSettings> settings_;
  std::int64_t generation_ = 0;
  std::array<std::uint64_t, 3> events_{};
  std::array<Instant, 3> last_event_{no_time, no_time, no_time};

  Classes classes_;
  Segments segments_;
  Join join_;
  Versions versions_{*context_, join_.ledger()};
  EventCheck check_{name_, *context_, classes_, segments_, versions_};
  References references_;
  DropTests drop_tests_{classes_, versions_, references_};
  LabelLag lag_;
  Evidence evidence_;
  mutable std::shared_ptr<const Schema> schema_;
};

using ModelMap = std::map<std::string, std::unique_ptr<Model>, std::less<>>;

}  // namespace recalld
