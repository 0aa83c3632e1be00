#include <fmt/core.h>

#include "daemon/commands/commands.hpp"
#include "daemon/files/load_config.hpp"
#include "daemon/files/offline_run.hpp"
#include "daemon/system/parallel.hpp"
#include "daemon/system/process.hpp"
#include "lib/base/text.hpp"
#include "lib/report/csv.hpp"
#include "lib/report/json.hpp"
#include "lib/report/page.hpp"
#include "lib/report/prometheus.hpp"
#include "lib/report/table.hpp"

namespace recalld {
namespace {

/// Without `--every`, CSV has one row for each version's whole input.
std::vector<PeriodRow> whole_periods(const View& view) {
  std::vector<PeriodRow> rows;
  for (const ModelView& model : view.models) {
    for (const VersionView& version : model.versions) {
      const auto& window = version.windows.front();
      const Figures figures = Figures::of(*model.schema, version, window, window.examples.summary());
      const Period whole{.first = 1,
                         .last = static_cast<std::uint64_t>(figures.get("window_predictions").value_or(0)),
                         .dropped = !version.drops.empty()};
      rows.emplace_back(*model.schema, version.name, whole, figures);
    }
  }
  return rows;
}

std::string render(const Arguments& arguments, const View& view, const std::vector<PeriodRow>& periods) {
  if (arguments.format == "table") return render_table(view, periods);
  if (arguments.format == "prometheus") return render_prometheus(view, {}, in_parallel);
  if (arguments.format == "csv") return arguments.every.empty() ? render_csv(whole_periods(view)) : render_csv(periods);
  JsonContext context{.mode = "replay", .periods = periods};
  for (const auto& path : arguments.files) context.inputs.emplace_back("file", path);
  const std::string json = render_json(view, context, in_parallel);
  return arguments.format == "json" ? json : render_page(json);
}

}  // namespace

int replay(const Arguments& arguments) {
  std::vector<PeriodRow> periods;
  const auto every = PeriodRule::parse(arguments.every);
  const auto add_row = [&](const Schema& schema, const std::string& version, const Period& period,
                           const Baselines& baselines) {
    periods.emplace_back(schema, version, period, Figures{schema, period.examples, period.predictions, baselines});
  };
  if (!arguments.every.empty() && !every) {
    throw ConfigError("--every: found " + shown(arguments.every) +
                      "; expected a number of predictions, or a duration such as 1h, 7d or 1mo");
  }
  const bool by_time = every && every->unit != PeriodRule::Unit::predictions;
  const Config config = load_config(arguments.config, arguments.overrides);
  const OfflineRun run{arguments.files, config.mapping, config.settings,
                       every ? std::optional{Periods{*every, add_row}} : std::nullopt};
  // A config file may serve other inputs too, but a flag was typed for these.
  if (!run.missing_columns.empty() && arguments.config.empty()) throw ConfigError(run.missing_columns);
  if (by_time && !periods.empty() && std::ranges::none_of(periods, &PeriodRow::timed)) {
    throw ConfigError("--every " + arguments.every +
                      " needs the predictions' times, and they have none; map them with --field time=COLUMN");
  }

  std::ranges::stable_sort(periods, {}, [](const PeriodRow& row) { return std::tie(row.model, row.version); });
  print(render(arguments, run.view, periods));
  if (!run.missing_columns.empty()) fmt::print(stderr, "recalld: {}\n", run.missing_columns);
  for (const ModelView& model : run.view.models) {
    for (const Finding& finding : model.findings)
      fmt::print(stderr, "recalld: {}\n", finding.line(model.schema->model));
  }
  const std::string rejected = run.rejections.text();
  if (!rejected.empty()) fmt::print(stderr, "recalld: {}", rejected);
  if (run.view.models.empty() && rejected.empty()) fmt::print(stderr, "recalld: the input has no events\n");
  return rejected.empty() ? 0 : 1;
}

}  // namespace recalld
