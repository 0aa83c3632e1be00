#include "lib/evaluate/references.hpp"

namespace recalld {

void References::configure(const std::shared_ptr<const ModelSettings>& settings, Classes& classes, Segments& segments,
                           const Limits& limits) {
  *this = {};
  settings_ = settings;
  if (settings->reference.empty()) return;
  const auto named = NamedSummary::unpack(settings->reference);
  Renumbering renumbering;
  for (const auto& name : named.classes) renumbering.classes.push_back(classes.intern(name).value_or(0));
  // Of segments only the counts are needed, for their shares of traffic.
  Summary summary = Summary::unpack(named.packed);
  const auto tallies = std::exchange(summary.segments, {});
  auto reference = std::make_shared<Summary>();
  reference->merge(summary, bins::reading, &renumbering);
  for (std::size_t id = 0; id < tallies.size() && id < named.segments.size(); ++id) {
    const auto own = segments.intern(named.segments[id], limits);
    if (!own) continue;
    reference->segments.resize(std::max<std::size_t>(reference->segments.size(), *own + 1U));
    renumbering.merge(reference->segments[*own].confusion, tallies[id].confusion);
  }
  for (const auto& one : Decisions{reference->overall.confusion}.by_class) {
    const auto interval = one.recall.interval(DropTest::least_caution);
    recalls_.push_back(interval ? Figure{interval->lower} : std::nullopt);
  }
  file_ = std::make_shared<Reference>(std::move(reference), Reference::Source::file);
  file_positive_ = named.positive;
}

void References::fill(Baselines& baselines, const Version& version, const Schema& schema, bool scored) const {
  const bool fits = file_positive_ == schema.name_of(schema.task.positive);
  if (fits) baselines.reference = file_;
  version.learner.fill(baselines, *settings_, scored);
  if (file_ && !fits) baselines.reason = "The reference file's classes are not those of the stream.";
}

}  // namespace recalld
