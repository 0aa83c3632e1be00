#include "daemon/files/load_config.hpp"

#include "daemon/files/offline_run.hpp"
#include "daemon/system/file.hpp"
#include "lib/base/text.hpp"
#include "lib/evaluate/reference_learner.hpp"

namespace recalld {
namespace {

/// The examples of a reference file, read as the model's own events would be.
std::string read_reference(const std::string& model, ModelSettings settings, Mapping mapping, const Limits& limits) {
  const std::string path = std::exchange(settings.reference_path, "");
  settings.reference.clear();
  mapping.fields[Field::version] = mapping.fields[Field::time] = {};
  const OfflineRun run{{path}, mapping, {settings, {}, limits}, {}};
  if (const std::string rejected = run.rejections.text(); !rejected.empty())
    throw std::runtime_error(std::string{trim(rejected)});

  const auto& models = run.view.models;
  const auto found = models.size() == 1 ? models.begin() : std::ranges::find_if(models, [&](const ModelView& one) {
    return one.schema->model == model;
  });
  if (found == models.end() && !models.empty())
    throw std::runtime_error("it holds several models, and none is this one");
  const Summary examples = found == models.end() || found->versions.empty()
                               ? Summary{}
                               : found->versions.front().windows.front().examples.summary();
  if (actual_classes(examples) == 0)
    throw std::runtime_error("it has no examples; expected rows with both a score and `actual`. " +
                             run.missing_columns);
  if (actual_classes(examples) == 1)
    throw std::runtime_error("its examples are all of one class; expected at least two");
  if (examples.overall.histogram.empty() && examples.class_histograms.empty())
    throw std::runtime_error("its examples have no scores. " + run.missing_columns);
  const Schema& schema = *found->schema;
  return NamedSummary{schema.class_names, schema.segments, std::string{schema.name_of(schema.task.positive)},
                      examples.pack(bins::fine)}
      .pack();
}

}  // namespace

Config load_config(const std::string& path, const Overrides& overrides) {
  std::string yaml;
  try {
    if (!path.empty()) yaml = read_small_file(path);
  } catch (const std::system_error& error) {
    throw ConfigError(error.what());
  }
  Config config = parse_config(yaml, path, overrides);
  const auto load_reference = [&](const std::string& model, ModelSettings& settings) {
    try {
      if (!settings.reference_path.empty())
        settings.reference = read_reference(model, settings, config.mapping, config.settings.limits);
    } catch (const std::runtime_error& error) {
      throw ConfigError((path.empty() ? "" : path + ": ") + "reference " + settings.reference_path +
                        (model.empty() ? "" : " of the model " + shown(model)) + ": " + error.what());
    }
  };
  load_reference("", config.settings.defaults);
  for (auto& [name, settings] : config.settings.models) load_reference(name, settings);
  return config;
}

}  // namespace recalld
