#include "lib/fleet/shard_summary.hpp"

#include "lib/persist/field_reader.hpp"
#include "lib/persist/field_writer.hpp"

namespace recalld {
namespace {

/// Its fields are tagged, so shards and mergers of later versions can differ.
constexpr char summary_format = 2;

void check(const ShardModel& model) {
  const Schema& schema = model.schema;
  const Renumbering ids{std::vector<ClassId>(schema.class_names.size()),
                        std::vector<SegmentId>(schema.segments.size())};
  const auto named = [&](ClassId id) { return id < schema.class_names.size(); };
  if (!std::ranges::all_of(schema.segments, is_segment_entry) || !std::ranges::all_of(schema.classes, named) ||
      (schema.binary() && !named(schema.task.positive))) {
    throw FormatError("a summary's names are not whole");
  }
  require(std::ranges::all_of(model.findings, [](const Finding& finding) { return is_utf8(finding.kind); }),
          "a finding's kind is not text");
  for (const auto& version : model.versions) {
    Summary sink;
    for (const auto& window : version.windows) {
      for (const auto* packed : {&window.examples, &window.predictions})
        Summary{}.merge(Summary::unpack(*packed), bins::reading, &ids);
    }
    if (!version.reference.empty()) sink.merge(Summary::unpack(version.reference), bins::reading, &ids);
    ids.merge(sink.overall.confusion, version.counters.examples);
    ids.merge(sink.overall.confusion, version.counters.retractions);
    if (std::max(version.counters.predictions.size(), version.hit_histories.size()) > schema.class_names.size())
      throw FormatError("a summary counts a class that has no name");
  }
}

}  // namespace

std::string summarize_shard(const View& view, int shard, int shards) {
  ShardSummary summary{shard, shards, view.now, {}};
  for (const ModelView& model : view.models) {
    ShardModel& out =
        summary.models[model.schema->model] = {*model.schema, *model.schema->settings, {}, model.findings};
    out.settings.reference.clear();
    for (const VersionView& version : model.versions) {
      const Reference* reference = version.baselines.labelled_reference();
      out.versions.push_back({version.name,
                              {},
                              *version.counters,
                              *version.hit_histories,
                              reference != nullptr ? reference->summary().pack(bins::step) : "",
                              reference != nullptr && reference->source() == Reference::Source::learned});
      for (const auto& window : version.windows) {
        if (window.examples.spec.kind == WindowSpec::Kind::count) continue;
        out.versions.back().windows.push_back({window.examples.spec, window.examples.summary().pack(bins::fine),
                                               window.predictions.summary().pack(bins::step)});
      }
    }
  }
  return summary_format + to_bytes(summary);
}

ShardSummary read_shard_summary(std::string_view bytes) {
  if (!bytes.starts_with(summary_format))
    throw FormatError("it is of another format; run one version of recalld on the shards and the merger");
  auto summary = from_bytes<ShardSummary>(bytes.substr(1));
  if (summary.shard < 0 || summary.shard >= summary.shards || summary.shards > most_shards)
    throw FormatError("its shard number is not valid");
  require(is_plausible(summary.time), "its time is out of range");
  for (const auto& [name, model] : summary.models) check(model);
  return summary;
}

}  // namespace recalld
