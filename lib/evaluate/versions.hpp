#pragma once

#include "lib/evaluate/context.hpp"
#include "lib/evaluate/version.hpp"
#include "lib/join/ledger.hpp"

namespace recalld {

/// A model's versions: which there are, when they retire, and which one the others are compared with.
class Versions {
 public:
  /// A version stays for as long as `ledger` holds a prediction of it.
  Versions(const Context& context, const Ledger& ledger) : context_(&context), ledger_(&ledger) {}

  void configure(const std::shared_ptr<const ModelSettings>& settings);

  [[nodiscard]] std::optional<VersionId> find(std::string_view name) const;
  /// Nothing if the limit is reached. `choose_rival` must follow.
  std::optional<VersionId> add(const std::string& name);
  void note_prediction(VersionId id) {
    Version& version = (*this)[id];
    version.last_prediction = ++predictions_;
    version.predicted_at = version.active_at = context_->clock.uptime;
  }
  /// Starts the windows of pairs afresh if the rival changes.
  void choose_rival();
  [[nodiscard]] std::optional<VersionId> rival() const { return rival_; }

  /// Retires the quiet ones and ages the windows, as far as `budget` goes.
  void age(std::ptrdiff_t& budget);
  void shift(const ClockShift& shift);
  /// False if there is no such version.
  bool accept(const std::optional<std::string>& name);

  Version& operator[](VersionId id) { return *slots_[id]; }
  const Version& operator[](VersionId id) const { return *slots_[id]; }
  [[nodiscard]] bool has(std::size_t id) const { return id < slots_.size() && slots_[id]; }
  /// One more than the highest id so far.
  [[nodiscard]] std::size_t end_id() const { return slots_.size(); }
  [[nodiscard]] std::vector<const Version*> by_age() const;

  template <class Fields> void persist(Fields& fields) {
    fields(1, slots_);
    fields(2, predictions_);
    fields(3, rival_);
  }
  /// Throws FormatError unless they are whole, and have those windows.
  void check(const std::vector<WindowSpec>& windows);

 private:
  [[nodiscard]] const Limits& limits() const { return context_->settings->limits; }
  /// Retires the versions that have been quiet that long.
  void retire(Millis quiet);

  const Context* context_;
  const Ledger* ledger_;
  std::shared_ptr<const ModelSettings> settings_;
  std::vector<std::optional<Version>> slots_;
  std::uint64_t predictions_ = 0;
  std::optional<VersionId> rival_;
};

}  // namespace recalld
