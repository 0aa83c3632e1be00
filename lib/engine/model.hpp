#pragma once

#include "lib/engine/classes.hpp"
#include "lib/engine/intake.hpp"
#include "lib/engine/segments.hpp"
#include "lib/engine/version.hpp"
#include "lib/join/join.hpp"

namespace recalld {

/// What all the models of an engine share.
struct Surroundings {
  Clock clock;
  std::shared_ptr<const Settings> settings = std::make_shared<Settings>();
  std::optional<Offline> offline;
  Store store;
  std::uint32_t models_made = 0;
};

/// One model: it checks events against its classes and limits, joins them, and counts the examples by version.
class Model final : private JoinSink {
 public:
  Model(std::string name, Surroundings& surroundings);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() = default;

  /// Why these settings would make its data mean something else; empty if they would not.
  [[nodiscard]] std::string objection(const ModelSettings& settings) const;
  [[nodiscard]] bool is_reset_by(const ModelSettings& settings) const {
    return !has_events() || settings.generation > generation_;
  }
  /// Takes up the surroundings' settings.
  void configure();

  /// Takes the intake's current event; false if it was rejected.
  bool add(Intake& intake);
  /// Ages the windows and retires quiet versions, as far as `budget` goes.
  void age(std::ptrdiff_t& budget);
  void shift(const ClockShift& shift);
  /// False if it has no such version.
  bool accept(const std::optional<std::string>& version);
  void finish();

  Join& join() { return join_; }
  [[nodiscard]] const Join& join() const { return join_; }
  [[nodiscard]] bool has_events() const { return events_ != decltype(events_){}; }
  [[nodiscard]] IntakeView intake_view() const;
  [[nodiscard]] ModelView view() const;

  template <class Archive> void serialize(Archive& archive) {
    archive(classes_, segments_, versions_, join_, events_, last_event_, predictions_, keyless_, scored_, generation_,
            against_);
  }
  /// Throws FormatError if what was loaded would lead outside its own lists.
  void check();

 private:
  // Events, in model_intake.cpp. Each returns false once it has rejected the event.
  bool read_prediction(Intake& intake, Example& example);
  bool check_numbers(Intake& intake);
  bool fix_classes(Intake& intake);
  bool read_class(Intake& intake, std::string_view field, NameId name, ClassId& id);
  [[gnu::noinline]] bool resolve_class(Intake& intake, std::string_view field, NameId name, ClassId& id);
  bool read_scores(Intake& intake, Example& example);
  bool read_segments(Intake& intake, Example& example);
  bool read_version(Intake& intake, Example& example);
  void decide(Example& example, double score) const;

  // What the join makes, in model_examples.cpp.
  std::uint16_t count(const Example& example) override;
  void retract(const Example& example, std::uint16_t hint) override;
  void reweigh(const Example& example, double weight) override;
  void pair(const Example& example, const Example& rival, bool add) override;
  void test(Verdict verdict) override;
  [[nodiscard]] bool wants_examples(VersionId version) const override;
  void pass(const Example& example) override;
  void missed(const Example& example) override;
  bool admits(ClassId actual) override;
  void start_test(Version& version, ClassId id);
  void end_period(Version& version);

  // Versions and settings, in model.cpp.
  void learn(ClassId id);
  void update_rules();
  void load_reference();
  [[nodiscard]] Figure reference_baseline(ClassId id) const {
    return id < reference_baselines_.size() ? reference_baselines_[id] : std::nullopt;
  }
  std::optional<VersionId> add_version(const std::string& name);
  [[nodiscard]] std::optional<VersionId> find_version(std::string_view name) const;
  /// Retires the versions that have been quiet that long.
  void retire(Millis quiet);
  void choose_rival();
  [[nodiscard]] std::vector<const Version*> by_age() const;
  [[nodiscard]] const std::shared_ptr<const Schema>& schema() const;
  [[nodiscard]] Yardsticks yardsticks(const Version& version) const;
  // NOLINTBEGIN(bugprone-unchecked-optional-access): a version stays for as long as anything has its id
  Version& version_of(VersionId id) { return *versions_[id]; }
  [[nodiscard]] const Version& version_of(VersionId id) const { return *versions_[id]; }
  // NOLINTEND(bugprone-unchecked-optional-access)
  [[nodiscard]] bool learns_reference(const Version& version) const;
  [[nodiscard]] const Limits& limits() const { return world_->settings->limits; }
  [[nodiscard]] const Clock& clock() const { return world_->clock; }
  [[nodiscard]] Instant now() const { return world_->clock.now; }

  std::string name_;
  Surroundings* world_;
  /// Tells this model from all others in an intake's caches.
  std::uint32_t serial_;
  std::shared_ptr<const ModelSettings> settings_;
  std::vector<WindowSpec> windows_;
  /// On the scale of the scores.
  Figure threshold_;
  std::vector<DropTest::Rule> drop_rules_;
  std::shared_ptr<const Reference> reference_;
  /// By class.
  std::vector<Figure> reference_baselines_;
  std::string reference_positive_;
  mutable std::shared_ptr<const Schema> schema_;

  Classes classes_;
  Segments segments_;
  std::vector<std::optional<Version>> versions_;
  Join join_;
  std::array<std::uint64_t, 3> events_{};
  std::array<Instant, 3> last_event_{no_time, no_time, no_time};
  std::uint64_t predictions_ = 0;
  std::uint64_t keyless_ = 0;
  bool scored_ = false;
  std::int64_t generation_ = 0;
  std::optional<VersionId> against_;

  // The event being read.
  Intake* intake_ = nullptr;
  std::vector<double> scores_;
  std::vector<SegmentId> segment_ids_;
};

}  // namespace recalld
