#include "lib/evaluate/versions.hpp"

namespace recalld {
namespace {

/// A version is serving if it made one of the model's last so many predictions.
constexpr std::uint64_t serving_within = 1000;
/// Closing a step takes about as long as expiring this many records.
constexpr std::ptrdiff_t step_cost = 5000;

}  // namespace

void Versions::configure(const std::shared_ptr<const ModelSettings>& settings) {
  const auto old = std::exchange(settings_, settings);
  if (!old || old->windows == settings->windows) return;
  for (auto& version : slots_) {
    if (version)
      version->for_each_windows([&](Windows& windows) { windows.reconfigure(settings->windows, context_->clock); });
  }
}

std::vector<const Version*> Versions::by_age() const {
  std::vector<const Version*> all;
  for (const auto& version : slots_) {
    if (version) all.push_back(&*version);
  }
  std::ranges::sort(all, {}, &Version::first_prediction);
  return all;
}

std::optional<VersionId> Versions::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(slots_, [&](const auto& version) { return version && version->name == name; });
  return found == slots_.end() ? std::nullopt : std::optional{static_cast<VersionId>(found - slots_.begin())};
}

std::optional<VersionId> Versions::add(const std::string& name) {
  if (by_age().size() >= limits().versions) retire(limits().version_idle);
  const auto others = by_age();
  if (others.size() >= limits().versions) return std::nullopt;
  const auto serving = std::ranges::find_if(
      others, [&](const Version* other) { return predictions_ - other->last_prediction <= serving_within; });
  const auto predecessor = serving == others.end() ? std::nullopt : std::optional{(*serving)->name};

  const auto id =
      static_cast<std::size_t>(std::ranges::find_if(slots_, [](const auto& slot) { return !slot; }) - slots_.begin());
  if (id == slots_.size()) slots_.emplace_back();
  Version& version = slots_[id].emplace();
  version.name = name;
  version.first_prediction = version.last_prediction = predictions_;
  version.predicted_at = version.active_at = context_->clock.uptime;
  version.examples = {Subject::examples, settings_->windows, context_->clock};
  version.predictions = {Subject::predictions, settings_->windows, context_->clock};
  version.predecessor = predecessor;
  return static_cast<VersionId>(id);
}

void Versions::retire(Millis quiet) {
  for (std::size_t id = 0; id < slots_.size(); ++id) {
    auto& version = slots_[id];
    // The latest version stays, so that a stream that stops shows as empty windows and not as nothing.
    if (version && version->last_prediction < predictions_ && context_->clock.uptime - version->active_at >= quiet &&
        !ledger_->holds(static_cast<VersionId>(id))) {
      version.reset();
      if (rival_ == id) rival_.reset();
    }
  }
}

void Versions::choose_rival() {
  const auto all = by_age();
  Millis latest = 0;
  for (const Version* version : all) latest = std::max(latest, version->predicted_at);
  const auto oldest_active = std::ranges::find_if(
      all, [&](const Version* version) { return latest - version->predicted_at < limits().version_idle; });
  std::optional<VersionId> rival;
  if (settings_->compare_to || oldest_active != all.end())
    rival = find(settings_->compare_to ? *settings_->compare_to : (*oldest_active)->name);

  const bool changed = std::exchange(rival_, rival) != rival;
  for (std::size_t id = 0; id < slots_.size(); ++id) {
    auto& version = slots_[id];
    if (!version) continue;
    if (!rival || rival == id) {
      version->pairs.reset();
    } else if (changed || !version->pairs) {
      version->pairs.emplace(Subject::pairs, settings_->windows, context_->clock);
    }
  }
}

void Versions::age(std::ptrdiff_t& budget) {
  if (slots_.size() > 1) {
    Millis quiet = std::max(limits().version_idle, settings_->effective_wait());
    for (const auto& window : settings_->windows)
      quiet = std::max(quiet, window.kind == WindowSpec::Kind::time ? window.size : 0);
    retire(quiet);
  }
  for (auto& version : slots_) {
    if (!version || budget <= 0) continue;
    version->for_each_windows([&](Windows& windows) { budget -= windows.age(context_->clock) ? step_cost : 0; });
  }
}

void Versions::shift(const ClockShift& shift) {
  for (auto& version : slots_) {
    if (!version) continue;
    version->for_each_windows([&](Windows& windows) { windows.shift(shift, context_->clock); });
    version->drops.shift(shift);
    version->misses.shift(shift);
  }
}

bool Versions::accept(const std::optional<std::string>& name) {
  bool found = false;
  for (auto& version : slots_) {
    if (!version || (name && version->name != *name)) continue;
    version->drops.accept(context_->clock.now);
    version->predecessor.reset();
    found = true;
  }
  return found;
}

void Versions::check(const std::vector<WindowSpec>& windows) {
  require(slots_.size() <= most_versions && (!rival_ || has(*rival_)), "a model's versions disagree");
  for (auto& version : slots_) {
    if (!version) continue;
    version->for_each_windows([&](Windows& one) { one.check(windows); });
    version->drops.check();
    require(is_plausible(version->predicted_at) && is_plausible(version->active_at), "a version's age is out of range");
  }
}

}  // namespace recalld
