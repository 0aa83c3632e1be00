#include "lib/settings/settings.hpp"

#include <set>

#include "lib/base/bytes.hpp"

namespace recalld {
namespace {

void check_model(const ModelSettings& settings) {
  const auto is_window = [](const WindowSpec& window) {
    return window.kind <= WindowSpec::Kind::all && window.size >= 0 && is_plausible(window.size);
  };
  const auto is_wait = [](std::optional<Millis> wait) { return !wait || (*wait >= 0 && *wait <= longest_wait); };
  const std::set<std::string_view> classes{settings.classes.begin(), settings.classes.end()};
  require(std::ranges::all_of(settings.windows, is_window) && is_wait(settings.wait) && is_wait(settings.settle) &&
              settings.score_type <= ScoreType::raw && classes.size() == settings.classes.size() &&
              classes.size() != 1 && classes.size() <= most_classes && is_plausible(settings.generation),
          "a model's settings are out of range");
}

}  // namespace

void Settings::check() const {
  check_model(defaults);
  for (const auto& [name, settings] : models) check_model(settings);
  require(limits.join_memory >= least_size && limits.versions <= most_versions && limits.classes <= most_classes &&
              limits.segment_names <= most_segment_names && limits.predictions_per_id <= most_predictions_per_id,
          "the limits are out of range");
}

}  // namespace recalld
