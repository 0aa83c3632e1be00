#pragma once

// What a join emits. Each consumer reads the lists that concern it, and knows nothing of the others.

#include <memory_resource>
#include <vector>

#include "lib/stats/example.hpp"

namespace recalld {

/// A prediction's label or weight has changed, or it has settled.
struct Change {
  enum class Kind : std::uint8_t {
    /// It has its first label, from its own line or from an outcome.
    labelled_itself,
    matched,
    /// It has another label, or none.
    corrected,
    /// It is old enough to count, with its label or the default.
    settled,
    /// A narrower sample changes what it stands for, or leaves it out.
    reweighed,
    /// Its label was given too soon, and is to leave no trace.
    withdrawn,
  };
  /// What the windows hold of it, where that can differ from `example`.
  struct Counted {
    ClassId actual = no_class;
    std::uint16_t repeat = 1;
    double weight = 1;
    Instant time = no_time;
  };
  static constexpr std::uint32_t no_event = ~std::uint32_t{0};

  Change(Kind what, std::uint32_t cause) : kind(what), event(cause) {}

  /// As it is now.
  Example example;
  Kind kind;
  bool was_counted = false;
  bool is_counted = false;
  /// It stays where it was among the last so many examples.
  bool in_place = false;
  /// The event of the batch that caused it.
  std::uint32_t event;
  /// How long ago its prediction arrived.
  Millis age = 0;
  Counted before;

  [[nodiscard]] Example example_before() const {
    Example old = example;
    old.actual = before.actual;
    old.repeat = before.repeat;
    old.weight = before.weight;
    old.time = before.time;
    return old;
  }
};

/// An example beside the rival version's for the same case begins to count, or ceases to.
struct PairChange {
  Example pair;
  bool added = true;
};

#pragma pack(push, 4)
/// A prediction's turn at the drop test. Each has one, in order, with its label if that came in time.
struct Turn {
  Turn(Instant predicted_at, VersionId version_id, ClassId label, ClassId predicted)
      : time(predicted_at),
        actual(predicted == no_class ? no_class : label),
        version(version_id),
        hit(label == predicted) {}

  Instant time;
  /// `no_class` without a label or a decision, and for all but one of the predictions that make a case.
  ClassId actual;
  VersionId version;
  bool hit;
};
#pragma pack(pop)

/// How the labels that came fared, as far as that says whether ids can be trusted.
struct IdSigns {
  std::int64_t outcomes = 0;
  /// Less those that have found their predictions since.
  std::int64_t unmatched = 0;
  /// Outcomes, and labels on the lines of predictions with ids.
  std::int64_t labels = 0;
  std::int64_t corrections = 0;
  // Outcomes of ids that one version scored more than once.
  std::int64_t untimed = 0;
  std::int64_t after_several = 0;
  std::int64_t backdated = 0;
};

class Changes {
 public:
  /// Predictions that are no duplicates, with the labels on their own lines.
  std::vector<Example> predictions;
  std::vector<Change> examples;
  std::vector<PairChange> pairs;
  std::vector<Turn> turns;
  /// The predictions of those turns, whole, as far as `JoinRules::whole_turns` asks for them.
  std::vector<Example> whole_turns;
  IdSigns signs;
  /// The classes of outcomes that were dropped, because the model turned out not to have them.
  std::vector<ClassId> refused;
  /// The event that is being added.
  std::uint32_t event = Change::no_event;

  /// Makes the example's scores and segments last until `clear`.
  void keep(Example& example) {
    if (!example.scores.empty()) example.scores = copy_of(example.scores);
    if (!example.segments.empty()) example.segments = copy_of(example.segments);
  }

  void clear() {
    predictions.clear();
    examples.clear();
    pairs.clear();
    turns.clear();
    whole_turns.clear();
    signs = {};
    event = Change::no_event;
    arena_.release();
  }

 private:
  template <class Item> std::span<const Item> copy_of(std::span<const Item> items) {
    auto* copy = static_cast<Item*>(arena_.allocate(items.size_bytes(), alignof(Item)));
    std::ranges::copy(items, copy);
    return {copy, items.size()};
  }

  std::vector<std::byte> first_block_ = std::vector<std::byte>(32 << 10);
  std::pmr::monotonic_buffer_resource arena_{first_block_.data(), first_block_.size()};
};

}  // namespace recalld
