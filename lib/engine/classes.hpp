#pragma once

#include "lib/base/names.hpp"
#include "lib/stats/example.hpp"

namespace recalld {

/// One model's classes. They are learned from the stream until settings or scores fix them.
///
/// An id never changes its name. A name may have an id without being a class: an outcome can come before anything
/// says what the classes are.
class Classes {
 public:
  /// Why these settings do not fit the data so far; empty if they do.
  [[nodiscard]] std::string objection(const ModelSettings& settings, bool scored) const;
  void configure(const ModelSettings& settings);

  /// Why the classes cannot be fixed as `names`; empty if they can.
  [[nodiscard]] std::string conflict(const std::vector<std::string>& names, const std::string& positive) const;
  void fix(const std::vector<std::string>& names, const std::string& positive);

  [[nodiscard]] std::optional<ClassId> find(std::string_view name) const;
  /// Nothing once there are `limit` names.
  std::optional<ClassId> intern(std::string_view name, std::size_t limit = most_classes);
  /// Makes it a class. Returns whether it was not one before.
  bool learn(ClassId id);

  [[nodiscard]] bool fixed() const { return fixed_; }
  [[nodiscard]] bool contains(ClassId id) const { return id < is_class_.size() && is_class_[id] != 0; }
  /// `no_class` unless the model is binary.
  [[nodiscard]] ClassId positive() const { return positive_; }
  [[nodiscard]] ClassId negative() const { return order_[order_[0] == positive_ ? 1 : 0]; }
  [[nodiscard]] const std::vector<ClassId>& order() const { return order_; }
  /// `order`, with the classes that a binary model has yet to show.
  [[nodiscard]] std::vector<ClassId> listed() const;
  [[nodiscard]] std::vector<std::string> class_names() const;
  [[nodiscard]] const std::vector<std::string>& names() const { return names_.all(); }

  template <class Archive> void serialize(Archive& archive) {
    archive(names_, is_class_, order_, fixed_, positive_, wanted_positive_);
    // A saved model starts with these, so bytes that are no model end here, before their lengths are believed.
    if (Archive::is_loading::value) check();
  }

 private:
  void infer_positive();
  /// Throws FormatError.
  void check() const;

  Names names_;
  std::vector<std::uint8_t> is_class_;
  std::vector<ClassId> order_;
  bool fixed_ = false;
  ClassId positive_ = no_class;
  std::string wanted_positive_;
};

}  // namespace recalld
