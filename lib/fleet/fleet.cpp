#include "lib/fleet/fleet.hpp"

#include "lib/base/names.hpp"
#include "lib/fleet/shard_summary.hpp"
#include "lib/persist/field_reader.hpp"
#include "lib/persist/field_writer.hpp"

namespace recalld {
namespace {

/// The fleet's own numbering and drop tests for one model.
struct FleetModel {
  struct Version {
    std::string name;
    DropMonitor drops;
    /// By shard and class: how far that history has been tested.
    std::map<std::pair<int, ClassId>, HitHistory> tested;

    template <class Fields> void persist(Fields& fields) {
      fields(1, name);
      fields(2, drops);
      fields(3, tested);
    }
  };

  Names classes;
  Names segments;
  std::deque<Version> versions;

  [[nodiscard]] Renumbering renumbering(const Schema& schema) const {
    Renumbering ids;
    for (const auto& name : schema.class_names)
      ids.classes.push_back(static_cast<ClassId>(classes.find(name).value_or(0)));
    for (const auto& entry : schema.segments)
      ids.segments.push_back(static_cast<SegmentId>(segments.find(entry).value_or(0)));
    return ids;
  }

  template <class Fields> void persist(Fields& fields) {
    fields(1, classes);
    fields(2, segments);
    fields(3, versions);
  }
};

/// One shard's part of a model.
struct Part {
  const ShardSummary* shard;
  const ShardModel* model;
  Renumbering ids;

  [[nodiscard]] const ShardVersion* version(const std::string& name) const {
    const auto found = std::ranges::find(model->versions, name, &ShardVersion::name);
    return found == model->versions.end() ? nullptr : &*found;
  }
};

Schema merged_schema(const std::string& name, const FleetModel& model, const std::vector<Part>& parts) {
  Schema schema{name, model.classes.all(),  {},
                {},   model.segments.all(), std::make_shared<ModelSettings>(parts.front().model->settings)};
  std::optional<ClassId> positive;
  for (const Part& part : parts) {
    if (part.model->versions.empty()) continue;
    for (const ClassId id : part.model->schema.classes) {
      if (std::ranges::count(schema.classes, part.ids.classes[id]) == 0) schema.classes.push_back(part.ids.classes[id]);
    }
    const ClassId own = part.ids.of_class(part.model->schema.task.positive);
    schema.scores_lapsed = schema.scores_lapsed || part.model->schema.scores_lapsed;
    positive = positive.value_or(own) == own ? own : no_class;
  }
  if (positive.value_or(no_class) != no_class) schema.task = Task::binary(*positive);
  return schema;
}

VersionView merged_version(const FleetModel::Version& version, const Schema& schema, const std::vector<Part>& parts,
                           Instant now) {
  VersionView view{version.name};
  auto counters = std::make_shared<Counters>();
  for (const Part& part : parts) {
    const ShardVersion* own = part.version(version.name);
    if (own == nullptr) continue;
    const auto renumbered = [&](const std::string& packed) {
      auto summary = std::make_shared<Summary>();
      summary->merge(Summary::unpack(packed), bins::reading, &part.ids);
      return summary;
    };
    for (std::size_t id = 0; id < own->counters.predictions.size(); ++id)
      counters->add_predictions(part.ids.classes[id], own->counters.predictions[id]);
    part.ids.merge(counters->examples, own->counters.examples);
    part.ids.merge(counters->retractions, own->counters.retractions);
    for (const auto& window : own->windows) {
      auto merged = std::ranges::find(view.windows, window.spec, [](const auto& other) { return other.examples.spec; });
      if (merged == view.windows.end())
        merged = view.windows.insert(
            merged, VersionView::Window{{window.spec, Subject::examples}, {window.spec, Subject::predictions}, {}});
      if (window.spec.kind == WindowSpec::Kind::time &&
          now - part.shard->time > std::max(window.spec.size, 15 * second))
        continue;
      merged->examples.live.emplace_back(no_time, renumbered(window.examples));
      merged->predictions.live.emplace_back(no_time, renumbered(window.predictions));
    }
    if (!view.baselines.reference && !own->reference.empty()) {
      view.baselines.reference = std::make_shared<Reference>(
          renumbered(own->reference), own->reference_is_learned ? Reference::Source::learned : Reference::Source::file);
    }
  }
  if (!view.baselines.reference) view.baselines.reason = "No shard has a reference.";
  if (!counters->predictions.empty()) view.baselines.drop_tests = version.drops.tests(schema);
  view.counters = std::move(counters);
  version.drops.fill(view, schema);
  return view;
}

/// Each kind once, in the words of the first shard that has it.
std::vector<Finding> merged_findings(const std::vector<Part>& parts) {
  std::vector<Finding> findings;
  for (const Part& part : parts) {
    for (const auto& [kind, message] : part.model->findings) {
      if (std::ranges::count(findings, kind, &Finding::kind) == 0)
        findings.push_back({kind, "On shard " + std::to_string(part.shard->shard) + ": " + message});
    }
  }
  return findings;
}

/// Each shard's new positives are spread evenly among the others', since they are of the same stretch of time.
std::map<ClassId, std::vector<std::pair<double, bool>>> new_positives(FleetModel::Version& version,
                                                                      const std::vector<Part>& parts) {
  std::map<ClassId, std::vector<std::pair<double, bool>>> positives;
  for (const Part& part : parts) {
    const ShardVersion* own = part.version(version.name);
    for (std::size_t id = 0; own != nullptr && id < own->hit_histories.size(); ++id) {
      const HitHistory& history = own->hit_histories[id];
      HitHistory& tested = version.tested[{part.shard->shard, part.ids.classes[id]}];
      if (history.positives > tested.positives) {
        const auto hits = history.after(tested);
        for (std::size_t index = 0; index < hits.size(); ++index) {
          positives[part.ids.classes[id]].emplace_back(
              (static_cast<double>(index) + 0.5) / static_cast<double>(hits.size()), hits[index]);
        }
      }
      tested = {history.hits, history.positives, {}};
    }
  }
  for (auto& [id, list] : positives) std::ranges::stable_sort(list, {}, &std::pair<double, bool>::first);
  return positives;
}

}  // namespace

struct Fleet::State {
  std::map<int, ShardSummary> shards;
  std::map<std::string, FleetModel> models;

  [[nodiscard]] std::vector<Part> parts(const std::string& name) const {
    std::vector<Part> parts;
    for (const auto& [number, shard] : shards) {
      const auto found = shard.models.find(name);
      if (found != shard.models.end())
        parts.push_back({&shard, &found->second, models.at(name).renumbering(found->second.schema)});
    }
    return parts;
  }
};

Fleet::Fleet() : state_(std::make_unique<State>()) {}
Fleet::~Fleet() = default;

void Fleet::receive(std::string_view bytes) {
  ShardSummary summary = read_shard_summary(bytes);
  // After the number of shards has changed, only the newer fleet counts.
  for (const auto& [number, other] : state_->shards) {
    if (other.shards != summary.shards && other.time > summary.time) return;
  }
  for (const auto& [name, model] : summary.models) {
    FleetModel& own = state_->models[name];
    for (const auto& class_name : model.schema.class_names) own.classes.intern(class_name);
    for (const auto& entry : model.schema.segments) own.segments.intern(entry);
    if (own.classes.size() > most_classes || own.segments.size() > 65535)
      throw FormatError("the fleet has too many classes or segment values");
    for (const auto& version : model.versions) {
      if (std::ranges::count(own.versions, version.name, &FleetModel::Version::name) == 0)
        own.versions.emplace_back().name = version.name;
    }
  }
  std::erase_if(state_->shards, [&](const auto& entry) { return entry.second.shards != summary.shards; });
  const int shard = summary.shard;
  state_->shards[shard] = std::move(summary);
}

bool Fleet::test(Instant now) {
  bool tested = false;
  for (auto& [name, model] : state_->models) {
    const auto parts = state_->parts(name);
    if (parts.empty()) continue;
    if (std::cmp_equal(state_->shards.size(), parts.front().shard->shards)) {
      std::erase_if(model.versions, [&](const auto& version) {
        return std::ranges::none_of(parts, [&](const Part& part) { return part.version(version.name) != nullptr; });
      });
    }
    const Schema schema = merged_schema(name, model, parts);
    const DropMonitor* predecessor = nullptr;
    for (auto& version : model.versions) {
      for (const auto& [id, positives] : new_positives(version, parts)) {
        if (predecessor != nullptr && !version.drops.has_seen(id))
          version.drops.test(id).inherit(predecessor->baseline(id, {}).value_or(0));
        const auto rule = drop_rule(*schema.settings, model.classes[id]);
        for (const auto& [place, hit] : positives) version.drops.add(id, hit, now, rule, schema.task.covers(id));
        tested = true;
      }
      predecessor = &version.drops;
    }
  }
  return tested;
}

bool Fleet::accept(const std::string& model, const std::optional<std::string>& name, Instant now) {
  if (!state_->models.contains(model)) return false;
  bool found = false;
  for (auto& version : state_->models[model].versions) {
    if (name && version.name != *name) continue;
    version.drops.accept(now);
    found = true;
  }
  return found;
}

View Fleet::view(Instant now, const std::optional<std::string>& only) const {
  View view{now};
  const int count = state_->shards.empty() ? 0 : state_->shards.begin()->second.shards;
  for (int number = 0; number < count; ++number) {
    ShardView& shard = view.shards.emplace_back(ShardView{std::to_string(number) + "/" + std::to_string(count)});
    const auto found = state_->shards.find(number);
    if (found == state_->shards.end()) continue;
    shard.last_summary = found->second.time;
    shard.stale = std::abs(now - found->second.time) > stale_after;
  }
  for (const auto& [name, model] : state_->models) {
    const auto parts = state_->parts(name);
    if (parts.empty() || (only && name != *only)) continue;
    ModelView& out = view.models.emplace_back(ModelView{std::make_shared<Schema>(merged_schema(name, model, parts))});
    for (const auto& version : model.versions) out.versions.push_back(merged_version(version, *out.schema, parts, now));
    out.findings = merged_findings(parts);
  }
  return view;
}

std::string Fleet::save() const { return to_bytes(state_->models); }

void Fleet::load(std::string_view bytes) {
  state_->models = from_bytes<decltype(state_->models)>(bytes);
  for (const auto& [name, model] : state_->models) {
    for (const auto& version : model.versions) version.drops.check();
  }
}

}  // namespace recalld
