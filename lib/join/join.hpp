#pragma once

#include "lib/join/join_counts.hpp"
#include "lib/join/label_lag.hpp"
#include "lib/join/ring.hpp"

namespace recalld {

struct JoinRules {
  Millis wait = 7 * day;
  Millis settle = 0;
  ClassId default_actual = no_class;
  std::size_t predictions_per_id = 16;
  ClassId positive = no_class;
  ScoreType score_type = ScoreType::probability;
  /// For files: no clock runs, and `finish` ends every wait.
  bool offline = false;
  /// For files: the furthest apart in time that a prediction and its outcome may be.
  std::optional<Millis> reach;
  /// For files: predictions are wanted whole, in order of time.
  bool periods = false;
  /// The classes are settled, so only the positive one is ever tested.
  bool tests_positive_only = false;
};

/// All that the drop test needs of a prediction.
struct Verdict {
  Verdict(Instant predicted_at, VersionId version_id, ClassId label, ClassId predicted)
      : time(predicted_at),
        version(version_id),
        actual(predicted == no_class ? no_class : label),
        hit(label == predicted) {}

  std::int64_t time : 44;
  std::uint64_t version : 8;
  /// `no_class` without a label or a decision.
  std::uint64_t actual : 11;
  bool hit : 1;
};

/// Takes what a join makes.
class JoinSink {
 public:
  /// An example goes into the windows. The result comes back with its retraction.
  virtual std::uint16_t count(const Example& example) = 0;
  virtual void retract(const Example& example, std::uint16_t hint) = 0;
  /// A narrower sample changes what a counted example stands for; 0 if it has left the sample.
  virtual void reweigh(const Example& example, double weight) = 0;
  /// Two versions' examples with one key are counted, or about to change.
  virtual void pair(const Example& example, const Example& rival, bool add) = 0;
  /// Each prediction once, in order, with its label if that came in time.
  virtual void test(Verdict verdict) = 0;
  /// The same, whole. It need not be called for a version that `wants_examples` is false for.
  virtual void pass(const Example& example) = 0;
  [[nodiscard]] virtual bool wants_examples(VersionId version) const = 0;
  /// A label has met its prediction, and disagrees with it.
  virtual void missed(const Example& example) = 0;
  /// Whether the class of an outcome that came first is one of the model's.
  virtual bool admits(ClassId actual) = 0;

 protected:
  ~JoinSink() = default;
};

/// Where one model's predictions meet their outcomes. docs/concepts.md has the rules.
class Join {
 public:
  struct Label {
    ClassId actual = no_class;
    Instant time = no_time;
    double weight = 1;
  };
  enum class Arrival : std::uint8_t { fresh, duplicate, too_many };

  /// `clock` is the engine's, and is read at each call.
  Join(Store& store, JoinSink& sink, const Clock& clock) : store_(&store), sink_(&sink), clock_(&clock), ring_(store) {}

  void set_rules(const JoinRules& rules);
  /// Without an id, the key must still be one of a kind.
  [[nodiscard]] Arrival add_prediction(const Example& prediction, bool has_id);
  void add_outcome(std::uint64_t key, const Label& label);

  /// Settles, tests and expires what is due, as far as `budget` goes, and takes the work done from it.
  void advance(std::ptrdiff_t& budget);
  void shift(const ClockShift& shift);
  /// Ends the input of a file.
  void finish();
  /// Takes every record out of the store, before the join is destroyed.
  void forget();

  // Making room, in join_room.cpp.
  void start_sweep();
  /// Frees what it can of one chunk. False once the sweep is through.
  bool sweep();
  void narrow();
  void widen(unsigned steps);
  /// The memory of what cannot be forgotten, and of the rest.
  [[nodiscard]] std::size_t waiting_bytes() const;
  [[nodiscard]] std::size_t spare_bytes() const { return ring_.bytes() - waiting_bytes(); }
  [[nodiscard]] double sample_ratio() const { return ratio_at(level_); }

  [[nodiscard]] const JoinCounts& counts() const { return counts_; }
  [[nodiscard]] bool holds(VersionId version) const { return by_version_[version] > 0; }
  [[nodiscard]] bool armed() const { return rules_.default_actual != no_class || lag_.armed(); }
  [[nodiscard]] Millis holdback() const { return rules_.settle > 0 ? rules_.settle : lag_.holdback(); }

  template <class Archive> void serialize(Archive& archive) {
    archive(ring_, counts_, lag_, by_version_, needed_, unpassed_, stragglers_, latest_, level_, thinning_,
            early_outcome_at_);
  }
  /// Throws FormatError unless its records are of those versions, and that many classes. Counts them afresh.
  void check(const std::function<bool(std::size_t)>& has_version, std::size_t classes);

 private:
  /// The records of one key.
  struct Group {
    std::array<Ref, most_predictions_per_id + 1> refs;
    std::size_t size = 0;

    [[nodiscard]] const Ref* begin() const { return refs.data(); }
    [[nodiscard]] const Ref* end() const { return refs.data() + size; }
  };

  /// At this level the sample is empty.
  static constexpr unsigned last_level = 63;
  static constexpr unsigned most_thinning = 40;

  static double ratio_at(unsigned level);
  static bool sampled(std::uint64_t key, double ratio);
  static bool is_before(Instant first, Instant second) { return first != no_time && first < second; }
  [[nodiscard]] bool in_sample(std::uint64_t key) const { return level_ == 0 || sampled(key, sample_ratio()); }

  void find(std::uint64_t key, Group& group) const;
  [[gnu::noinline]] void sort(Group& group) const;
  [[nodiscard]] Example example_at(Ref ref) const;
  [[nodiscard]] bool is_due(Instant time) const {
    if (rules_.settle == 0) return true;
    // A leap of the clock may be an error, or downtime in which labels could not arrive.
    Instant now = clock_->now;
    for (const auto& leap : clock_->leaps) now -= clock_->doubts(leap, rules_.settle) ? leap.size : 0;
    return time + rules_.settle <= now;
  }
  [[nodiscard]] bool within_reach(Instant first, Instant second) const;
  /// The caller accounts for it, once it is complete.
  Ref append(const Example& example, Record::Kind kind);
  /// Counts a record into or out of the gauges, around a change to it.
  [[gnu::always_inline]] void account(const Record& record, std::int64_t sign) {
    counts_.waiting_predictions += record.is_prediction() && !record.labelled() ? sign : 0;
    counts_.waiting_outcomes += record.kind == Record::Kind::outcome ? sign : 0;
    needed_ += record.remembered() ? 0 : sign;
    unpassed_ += record.remembered() && !record.passed ? sign : 0;
  }
  void mark_passed(Record& record) {
    unpassed_ -= record.remembered() ? 1 : 0;
    record.passed = true;
  }
  void remove(Ref ref);

  [[nodiscard]] bool has_label(Ref ref, const Label& label) const {
    return store_->record(ref).actual == label.actual && ring_.label_weight(ref) == label.weight;
  }
  [[nodiscard]] bool is_changed_by(Ref ref, const Label& label) const;
  /// Gives a record a label, or weighs a new label against the one it has.
  JoinResult relabel(Ref ref, const Label& label, Record::Source source);
  void attach(Ref ref, const Label& label, Record::Source source);
  void note_match(const Record& record);
  void pair_up(const Group& group, bool add);

  // Predictions, in join_predictions.cpp.
  void repeat_prediction(const Example& prediction, Ref ref, const Group& group);
  /// Takes one that no outcome can meet. False if it has to wait: to settle, or for its turn behind earlier ones.
  bool pass_through(const Example& prediction, bool has_id);
  void count_at_once(const Example& example);
  void insert_prediction(const Example& prediction, Group& group);
  /// The label that an outcome gave the group, and the record that has it.
  std::optional<std::pair<Label, Ref>> outcome_of(Group& group, Instant time);

  // Cursors, in join_aging.cpp.
  void settle(Ref ref);
  void settle_due(std::ptrdiff_t& budget);
  void pass(Ref ref);
  void pass_due(std::ptrdiff_t& budget);
  void pass_by_time();
  void end_wait(const Record& record);

  Store* store_;
  JoinSink* sink_;
  const Clock* clock_;
  JoinRules rules_;
  bool has_rules_ = false;
  Ring ring_;
  JoinCounts counts_;
  LabelLag lag_;
  std::array<std::int64_t, 256> by_version_{};
  /// Records that wait for something, and remembered ones that the drop test has yet to see.
  std::int64_t needed_ = 0;
  std::int64_t unpassed_ = 0;
  /// Predictions that are due before some that arrived earlier: a heap of times and keys.
  using Straggler = std::pair<Instant, std::uint64_t>;
  std::vector<Straggler> stragglers_;
  Instant latest_ = no_time;
  unsigned level_ = 0;
  unsigned thinning_ = 0;
  std::optional<Millis> early_outcome_at_;
  /// Of a file's rows that have a time and no id.
  std::deque<Verdict> verdicts_;
};

}  // namespace recalld
