#pragma once

#include "lib/base/names.hpp"
#include "lib/join/changes.hpp"

namespace recalld {

/// One model's classes and task. They are learned from the stream until settings or scores fix them.
///
/// An id never changes its name. A name may have an id without being a class: an outcome can come before anything
/// says what the classes are.
class Classes {
 public:
  /// How often a class has come, while the classes are being learned.
  struct Use {
    std::int64_t decisions = 0;
    std::int64_t labels = 0;
    /// The uptime.
    Millis last_seen = 0;

    [[nodiscard]] std::int64_t total() const { return decisions + labels; }
    template <class Fields> void persist(Fields& fields) {
      fields(1, decisions);
      fields(2, labels);
      fields(3, last_seen);
    }
  };

  /// Why these settings do not fit the data so far; empty if they do.
  [[nodiscard]] std::string conflict_with(const ModelSettings& settings, bool scored) const;
  void configure(const ModelSettings& settings);

  /// Why the classes cannot be fixed as `names`; empty if they can.
  [[nodiscard]] std::string conflict(const std::vector<std::string>& names, const std::string& positive) const;
  void fix(const std::vector<std::string>& names, const std::string& positive);

  [[nodiscard]] std::optional<ClassId> find(std::string_view name) const;
  /// Nothing once there are `limit` names.
  std::optional<ClassId> intern(std::string_view name, std::size_t limit = most_classes);
  /// Makes it a class, unless they are fixed, and counts its uses.
  void learn(ClassId id, const Use& use);
  /// Learns from the labels that have been counted.
  void take(const Changes& changes, const Clock& clock);

  [[nodiscard]] bool fixed() const { return fixed_; }
  [[nodiscard]] bool contains(ClassId id) const { return id < is_class_.size() && is_class_[id] != 0; }
  [[nodiscard]] Task task() const;
  /// The class that a lone score or a confidence is for. Unlike the task, it does not change with the traffic.
  [[nodiscard]] ClassId scored_class() const { return positive_; }
  /// Of two fixed classes, the negative and the positive one.
  [[nodiscard]] const std::array<ClassId, 2>& sides() const { return sides_; }
  /// Whether the model chooses between the scored class and one other, so that a confidence gives a score.
  [[nodiscard]] bool is_two_way() const;
  [[nodiscard]] bool is_confidence_a_score(ClassId predicted) const {
    return is_two_way() && (fixed_ || !wanted_positive_.empty() || predicted <= 1);
  }
  [[nodiscard]] const std::vector<ClassId>& order() const { return order_; }
  /// `order`, with the classes that a binary model has yet to show.
  [[nodiscard]] std::vector<ClassId> listed() const;
  [[nodiscard]] std::vector<std::string> class_names() const;
  [[nodiscard]] const std::vector<std::string>& names() const { return names_.all(); }
  /// By id.
  [[nodiscard]] const std::vector<Use>& uses() const { return uses_; }
  [[nodiscard]] const Use& all_uses() const { return all_uses_; }
  /// The commonest class but the scored one.
  [[nodiscard]] ClassId main_negative() const { return main_negative_; }
  /// The first two classes whose names differ only in letter case or Unicode form.
  [[nodiscard]] const std::optional<std::pair<ClassId, ClassId>>& lookalikes() const { return lookalikes_; }

  template <class Fields> void persist(Fields& fields) {
    fields(1, names_);
    fields(3, order_);
    fields(4, fixed_);
    fields(5, positive_);
    fields(6, wanted_positive_);
    fields(7, uses_);
    // A saved model starts with these, so bytes that are no model end here.
    if constexpr (Fields::loading) derive();
  }

 private:
  void add_class(ClassId id);
  void choose_sides() { sides_ = {order_[order_[0] == positive_ ? 1 : 0], positive_}; }
  /// The positive class that these names and that setting would give.
  [[nodiscard]] std::string positive_among(const std::vector<std::string>& names, const std::string& wanted) const;
  /// Works out what is not stored. Throws FormatError.
  void derive();

  Names names_;
  std::vector<ClassId> order_;
  bool fixed_ = false;
  ClassId positive_ = no_class;
  std::string wanted_positive_;
  std::vector<Use> uses_;

  std::vector<std::uint8_t> is_class_;
  std::array<ClassId, 2> sides_{};
  Use all_uses_;
  ClassId main_negative_ = no_class;
  std::map<std::string, ClassId> by_folded_name_;
  std::optional<std::pair<ClassId, ClassId>> lookalikes_;
};

}  // namespace recalld
