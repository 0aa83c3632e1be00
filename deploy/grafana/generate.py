#!/usr/bin/env python3
"""Writes the Grafana dashboards into the folder given, by default dashboards/ beside this file."""

import json
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
GRID_WIDTH = 24
PERCENT = "percentunit"
LEGEND = {
    "legend": {"showLegend": True, "displayMode": "list", "placement": "bottom", "calcs": []},
    "tooltip": {"mode": "multi", "sort": "none"},
}

# An empty $version also selects series that have no version label.
MODEL = 'model="$model"'
VERSION = MODEL + ',version="$version"'
WINDOW = 'window="$window"'
SELECTED = f"{VERSION},{WINDOW}"


def without_shards(expr: str) -> str:
    """A shard's classifier_* series cover its share, which the merger's count again."""
    return f'{expr} unless on (job, instance) recalld_role_info{{role="shard"}}'


def gauge(name: str, by: str = "", where: str = SELECTED) -> str:
    return f"max by ({by}) ({without_shards(f'classifier_{name}{{{where}}}')})"


def rate(counter: str) -> str:
    return f"rate({counter}[$__rate_interval])"


def targets(queries: dict[str, str], **settings: Any) -> list[Json]:
    return [
        {"refId": chr(ord("A") + i), "datasource": DATASOURCE, "expr": expr, "legendFormat": name, **settings}
        for i, (name, expr) in enumerate(queries.items())
    ]


def override(name: str, properties: Json) -> Json:
    return {
        "matcher": {"id": "byName", "options": name},
        "properties": [{"id": key, "value": value} for key, value in properties.items()],
    }


def transform(name: str, **options: Any) -> Json:
    return {"id": name, "options": options}


def panel(kind: str, title: str, queries: list[Json], options: Json, defaults: Json, *steps: Json) -> Json:
    return {
        "type": kind, "title": title, "datasource": DATASOURCE, "targets": queries, "options": options,
        "fieldConfig": {"defaults": defaults, "overrides": []}, "transformations": list(steps),
    }


def stat(title: str, expr: str, unit: str = "short", alarm: bool = False) -> Json:
    """With `alarm`, red from 1 upwards."""
    steps = [{"value": None, "color": "green"}, {"value": 1, "color": "red"}]
    options = {
        "reduceOptions": {"calcs": ["lastNotNull"]}, "colorMode": "value" if alarm else "none", "graphMode": "none",
        "justifyMode": "auto", "orientation": "auto", "textMode": "value", "wideLayout": True,
        "showPercentChange": False, "percentChangeColorMode": "standard",
    }
    defaults = {"unit": unit, "noValue": "-", "thresholds": {"mode": "absolute", "steps": steps}}
    return panel("stat", title, targets({title: expr}, instant=True), options, defaults)


def lines(title: str, queries: dict[str, str], unit: str = "short") -> Json:
    defaults = {"unit": unit, "color": {"mode": "palette-classic"}, "custom": {"lineWidth": 2, "showPoints": "never"}}
    return panel("timeseries", title, targets(queries), LEGEND, defaults)


def band(title: str, name: str, unit: str = PERCENT, beside: dict[str, str] | None = None) -> Json:
    """A figure inside its shaded 95% interval."""
    queries = {title: gauge(name), "lower": gauge(f"{name}_lower"), "upper": gauge(f"{name}_upper")}
    result = lines(title, queries | (beside or {}), unit)
    blue = {"color": {"mode": "fixed", "fixedColor": "blue"}}
    edge = blue | {"custom.lineWidth": 0, "custom.hideFrom": {"legend": True, "tooltip": False, "viz": False}}
    result["fieldConfig"]["overrides"] = [
        override(title, blue),
        override("lower", edge),
        override("upper", edge | {"custom.fillBelowTo": "lower", "custom.fillOpacity": 20}),
    ]
    return result


def table_panel(title: str, queries: dict[str, str], defaults: Json, *steps: Json) -> Json:
    options = {"showHeader": True, "frameIndex": 0}
    return panel("table", title, targets(queries, instant=True, format="table"), options, defaults, *steps)


def table(title: str, columns: dict[str, str], by: str, where: str = SELECTED) -> Json:
    """A row for each value of the labels `by`, and a column for each gauge."""
    queries = {heading: gauge(name, by, where) for heading, name in columns.items()}
    headings = {f"Value #{target['refId']}": target["legendFormat"] for target in targets(queries)}
    organize = transform("organize", excludeByName={"Time": True}, renameByName=headings)
    return table_panel(title, queries, {"noValue": "-"}, transform("merge"), organize)


def confusion_matrix() -> Json:
    defaults = {
        "color": {"mode": "continuous-blues"},
        "custom": {"align": "center", "inspect": False, "cellOptions": {"type": "color-background"}},
    }
    pivot = transform("groupingToMatrix", rowField="actual", columnField="predicted", valueField="Value")
    result = table_panel("Confusion matrix", {"weight": gauge("confusion", "actual, predicted")}, defaults, pivot)
    result["fieldConfig"]["overrides"] = [override("actual\\predicted", {"custom.cellOptions": {"type": "auto"}})]
    return result


def curve(title: str, name: str, x: str, y: str) -> Json:
    """The x axis is a label, so it must be made a number and sorted before it can be plotted."""
    result = panel(
        "trend", title, targets({y: gauge(name, x)}, instant=True, format="table"), LEGEND | {"xField": x},
        {"unit": PERCENT, "min": 0, "max": 1, "custom": {"lineWidth": 2, "showPoints": "always"}},
        transform("convertFieldType", conversions=[{"targetField": x, "destinationType": "number"}]),
        transform("sortBy", sort=[{"field": x}]),
        transform("organize", excludeByName={"Time": True}, renameByName={"Value": y}),
    )
    result["description"] = f"Binary models: {y} against {x}."
    return result


def variable(label: str, where: str = "", default: str = "") -> Json:
    result: Json = {
        "type": "query", "name": label, "datasource": DATASOURCE, "refresh": 2, "sort": 1,
        "query": f"query_result({gauge('window_examples', label, where)})", "regex": f'/{label}="(.*)"/',
    }
    if default:
        result["current"] = {"text": default, "value": default}
    return result


def dashboard(uid: str, title: str, variables: list[Json], sections: dict[str, list[list[Json]]]) -> Json:
    """The panels of each inner list share one line of the grid."""
    panels: list[Json] = []
    y = 0
    for heading, section in sections.items():
        position = {"x": 0, "y": y, "w": GRID_WIDTH, "h": 1}
        panels.append({"type": "row", "title": heading, "collapsed": False, "panels": [], "gridPos": position})
        y += 1
        for line in section:
            width, height = GRID_WIDTH // len(line), 4 if line[0]["type"] == "stat" else 9
            panels += [p | {"gridPos": {"x": i * width, "y": y, "w": width, "h": height}} for i, p in enumerate(line)]
            y += height
    return {
        "uid": uid, "title": f"recalld: {title}", "tags": ["recalld"], "schemaVersion": 41, "graphTooltip": 1,
        "time": {"from": "now-6h", "to": "now"}, "refresh": "30s",
        "links": [{
            "type": "dashboards", "title": "recalld", "tags": ["recalld"], "asDropdown": False, "icon": "",
            "tooltip": "", "includeVars": False, "keepTime": True, "targetBlank": False,
        }],
        "templating": {"list": [
            {"type": "datasource", "name": "datasource", "query": "prometheus"},
            *variables,
            {"type": "adhoc", "name": "filters", "datasource": DATASOURCE},
        ]},
        "panels": [p | {"id": i} for i, p in enumerate(panels, 1)],
    }


QUALITY = {"Precision": "precision", "Recall": "recall", "F1": "f1", "ROC AUC": "roc_auc"}
HEADLINE = {"Examples": "window_examples", "Accuracy": "accuracy", **QUALITY, "Log loss": "log_loss"}


def all_models() -> Json:
    by, legend = "model, version", "{{model}} {{version}}"

    def each(title: str, name: str, unit: str = PERCENT, where: str = WINDOW) -> Json:
        return lines(title, {legend: gauge(name, by, where)}, unit)

    def traffic(title: str, counter: str) -> Json:
        return lines(title, {legend: f"sum by ({by}) ({without_shards(rate(counter))})"}, "cps")

    models = table("Models", HEADLINE | {"Estimated recall": "estimated_recall", "PSI": "score_psi"}, by, WINDOW)
    url = ("/d/recalld-model?var-model=${__value.text:percentencode}&var-version=${__data.fields.version}"
           "&${window:queryparam}&${datasource:queryparam}&${__url_time_range}")
    models["fieldConfig"]["overrides"] = [override("model", {"links": [{"title": "Open", "url": url}]})]
    return dashboard("recalld-models", "all models", [variable("window", default="1h")], {
        "Now": [[
            stat("Models", f"count({gauge('window_examples', 'model', '')})"),
            stat("Models with a recall drop", f"sum({gauge('recall_drop', 'model', '')})", alarm=True),
            stat("Examples in the window", f"sum({gauge('window_examples', by, WINDOW)})"),
        ], [models]],
        "Over time": [
            [each("Recall", "recall"), each("Recall drop raised", "recall_drop", "bool_yes_no", "")],
            [each("Precision", "precision"), each("ROC AUC", "roc_auc", "none")],
            [traffic("Predictions", "classifier_predictions_total"), traffic("Examples", "classifier_examples_total")],
        ],
    })


def one_model() -> Json:
    def figures(title: str, names: dict[str, str]) -> Json:
        return lines(title, {legend: gauge(name) for legend, name in names.items()}, "none")

    def split(title: str, name: str, *labels: str, where: str = SELECTED, unit: str = PERCENT) -> Json:
        return lines(title, {" ".join("{{%s}}" % x for x in labels): gauge(name, ", ".join(labels), where)}, unit)

    def breakdown(prefix: str, columns: dict[str, str]) -> Json:
        title, by = {"class": ("Classes", "class"), "segment": ("Segments", "segment, value")}[prefix]
        return table(title, {heading: f"{prefix}_{name}" for heading, name in columns.items()}, by)

    interval = {"Recall at least": "recall_lower", "Recall at most": "recall_upper"}
    versions = f"{MODEL},{WINDOW}"
    variables = [variable("model"), variable("version", MODEL), variable("window", VERSION, "1h")]
    return dashboard("recalld-model", "one model", variables, {
        "Quality, with 95% intervals": [
            [stat("Recall drop", gauge("recall_drop", where=VERSION), "bool_yes_no", alarm=True)]
            + [stat(title, gauge(name), "none") for title, name in HEADLINE.items()],
            [band("Recall", "recall", beside={"Baseline of {{class}}": gauge("recall_baseline", "class", VERSION)}),
             band("Precision", "precision")],
            [band("Accuracy", "accuracy", beside={"Majority class": gauge("majority_accuracy")}),
             band("Specificity", "specificity"), band("ROC AUC", "roc_auc", "none")],
            [figures("Agreement", {"F1": "f1", "MCC": "mcc", "Balanced accuracy": "balanced_accuracy"}),
             figures("Losses", {"Log loss": "log_loss", "Brier": "brier_score", "Calibration": "calibration_error"})],
            [confusion_matrix(), curve("ROC curve", "roc_curve", "fpr", "recall"),
             curve("Precision-recall curve", "pr_curve", "recall", "precision")],
        ],
        "While a drop is raised": [[
            stat("Lowest recall since the drop",
                 f"min({gauge('recall_since_drop', 'class', VERSION)})", PERCENT),
            stat("Share explained by the inputs", gauge("recall_drop_explained_ratio"), PERCENT),
            stat("Threshold that restores recall", gauge("restoring_threshold"), "none"),
            stat("Precision at that threshold", gauge("restoring_precision"), PERCENT),
        ]],
        "Classes": [[
            breakdown("class", {"Support": "support", **QUALITY, **interval}),
            split("Recall by class", "class_recall", "class"),
        ]],
        "Segments": [
            [breakdown("segment", {"Examples": "window_examples", "Accuracy": "accuracy", **QUALITY, **interval})],
            [split("Recall by segment", "segment_recall", "segment", "value"),
             split("Share of traffic, less the reference's", "segment_traffic_drift", "segment", "value")],
        ],
        "Versions": [[
            table("Versions", HEADLINE, "version", versions),
            split("Recall by version", "recall", "version", where=versions),
        ]],
        "Paired comparison: this version minus the one it is compared to": [[
            table("Shared ids", {"Examples": "paired_examples", "Disagreement": "paired_disagreement"}, "against"),
            band("Recall difference", "paired_recall_difference"),
            band("Precision difference", "paired_precision_difference"),
            band("Log loss difference", "paired_log_loss_difference", "none"),
        ]],
        "Estimates from scores alone": [
            [band(f"Estimated {name}", f"estimated_{name}", beside={"From labels": gauge(name)})
             for name in ("recall", "precision", "accuracy")],
            [band("Estimated recall, less the reference's", "estimated_recall_change"),
             figures("Score drift", {"PSI": "score_psi"})],
        ],
        "Cost": [[
            figures("Cost per example",
                    {"As decided": "cost_per_example", "At the cheapest threshold": "cheapest_cost_per_example"}),
            figures("Cheapest threshold", {"Threshold": "cheapest_threshold"}),
        ]],
    })


def pipeline() -> Json:
    """The merger exports no per-model recalld_* series, so these add up over shards as they are."""
    def by(title: str, expr: str, *labels: str, unit: str = "short", aggregate: str = "sum") -> Json:
        legend = " ".join("{{%s}}" % label for label in labels)
        return lines(title, {legend: f"{aggregate} by ({', '.join(labels)}) ({expr})"}, unit)

    def daemons(title: str, series: dict[str, str], unit: str) -> Json:
        return lines(title, {"{{instance}} " + name: expr for name, expr in series.items()}, unit)

    def ours(expr: str) -> str:
        return f"{expr} and on (job, instance) recalld_build_info"

    delays = f"sum by (model, le) ({rate('recalld_label_delay_seconds_bucket')})"
    return dashboard("recalld-pipeline", "pipeline health", [], {
        "Now": [[
            stat("Daemons down", 'sum(up{job="recalld"} == bool 0)', alarm=True),
            stat("Cannot write state", "sum(1 - recalld_state_writable)", alarm=True),
            stat("Failed reloads", "sum(1 - recalld_config_last_reload_successful)", alarm=True),
            stat("Fullest join", "max(recalld_join_memory_bytes / recalld_join_memory_limit_bytes)", PERCENT),
        ]],
        "Events": [
            [by("Accepted", rate("recalld_events_total"), "model", "kind", unit="cps"),
             by("Time since the last", "time() - recalld_last_event_timestamp_seconds", "model", "kind",
                unit="s", aggregate="min")],
            [by("Rejected", rate("recalld_rejected_events_total"), "model", "reason", unit="cps"),
             by("Lost", rate("recalld_lost_messages_total"), "source", unit="cps")],
        ],
        "Join": [
            [by("Results", rate("recalld_join_results_total"), "model", "result", unit="cps"),
             by("Waiting", "recalld_join_waiting", "model", "side"),
             by("Share of ids kept", "recalld_join_sample_ratio", "model", unit=PERCENT, aggregate="min")],
            [lines("Label delay", {f"{{{{model}}}} p{p}": f"histogram_quantile(0.{p}, {delays})" for p in (50, 99)},
                   "s"),
             by("Drop test armed", "recalld_drop_test_armed", "model", unit="bool_yes_no", aggregate="min"),
             by("Drop test holdback", "recalld_drop_test_holdback_seconds", "model", unit="s", aggregate="max")],
        ],
        "Daemons": [
            [daemons("Memory", {"resident": ours("process_resident_memory_bytes"), "join": "recalld_join_memory_bytes",
                                "queued": "recalld_queue_bytes"}, "bytes"),
             daemons("CPU", {"cores": ours(rate("process_cpu_seconds_total"))}, "none")],
            [daemons("State on disk", {"size": "recalld_state_bytes"}, "bytes"),
             daemons("Last snapshot", {"age": "time() - (recalld_state_last_snapshot_timestamp_seconds > 0)"}, "s"),
             daemons("State errors", {"errors": rate("recalld_state_errors_total")}, "cps")],
        ],
        "Kafka": [[
            by("Lag", "recalld_kafka_lag_records", "topic"),
            by("Input up", "recalld_kafka_input_up", "instance", "brokers", unit="bool_yes_no", aggregate="min"),
            by("Age of each shard's summary", "time() - (recalld_shard_last_summary_timestamp_seconds > 0)", "shard",
               unit="s", aggregate="max"),
        ]],
    })


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "dashboards"
    for board in (all_models(), one_model(), pipeline()):
        (folder / f"{board['uid']}.json").write_text(json.dumps(board, indent=2) + "\n")


if __name__ == "__main__":
    main()
