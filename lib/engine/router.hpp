#pragma once

#include "lib/engine/sources.hpp"
#include "lib/evaluate/model.hpp"

namespace recalld {

/// Holds the models, gives each its events, and keeps account of the lines that none took.
class Router {
 public:
  explicit Router(Driver& driver) : context(driver) {}

  Model& add_model(const std::string& name);
  void remove_model(const std::string& name);
  Receipt apply(const Batch& batch);
  void shift(const ClockShift& shift);
  /// Of one model, or all. `grace` is as for `Findings`.
  [[nodiscard]] View view(const std::optional<std::string>& only, Millis grace) const;

  /// All but the context and the models.
  template <class Fields> void persist(Fields& fields) {
    fields(1, rejected_);
    fields(2, recent_rejections_);
    fields(3, sources_);
    if constexpr (Fields::loading) check();
  }

  Context context;
  ModelMap models;

 private:
  Model* model_for(Intake& intake);
  Receipt close_accounts(Intake& intake, std::uint64_t accepted);
  /// Throws FormatError.
  void check() const;

  std::map<std::pair<std::string, Reason>, std::uint64_t> rejected_;
  std::deque<RecentRejection> recent_rejections_;
  Sources sources_;
};

}  // namespace recalld
