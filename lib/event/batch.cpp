#include "lib/event/batch.hpp"

#include <cmath>

#include "lib/settings/settings.hpp"

namespace recalld {

void Batch::check() const {
  const auto named = [this](std::uint64_t id) { return id < names.size(); };
  std::size_t detailed = 0;
  for (const Event& event : events) {
    require(named(event.model) && named(event.version) && named(event.predicted) && named(event.actual) &&
                (event.is_prediction != 0 || event.actual != no_name) && !std::isinf(event.value) &&
                (event.is_confidence == 0 || (event.value >= 0 && event.value <= 1)),
            "an event is not one that a line can give");
    detailed += event.has_details != 0 ? 1 : 0;
  }
  const auto fits = [](std::size_t at, std::size_t count, const auto& list) { return at + count <= list.size(); };
  const auto is_finite = [](double score) { return std::isfinite(score); };
  const auto is_whole = [&](const Details& one) {
    return one.weight >= least_weight && one.weight <= most_weight && one.segment_count <= 2 * most_segment_names &&
           fits(one.segments_at, one.segment_count, name_lists) && fits(one.scores_at, one.score_count, scores) &&
           std::ranges::all_of(std::span{scores}.subspan(one.scores_at, one.score_count), is_finite) &&
           one.score_count != 1 && one.score_count <= most_classes &&
           (one.form == ScoreForm::by_position ||
            (one.score_count > 0 && fits(one.score_names_at, one.score_count, name_lists)));
  };
  const auto is_known = [&](const auto& entry) { return named(entry.first.first) && is_reason(entry.first.second); };
  require(detailed == details.size() && std::ranges::all_of(details, is_whole) &&
              std::ranges::all_of(name_lists, named) && std::ranges::all_of(runs, named, &SequenceRun::source) &&
              std::ranges::all_of(rejected, is_known) && std::ranges::all_of(rejections, is_reason, &Rejection::reason),
          "a batch's lists disagree");
}

}  // namespace recalld
