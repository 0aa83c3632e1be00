"""The files under deploy/ are valid, agree with each other, and ask only for what the daemon exports."""

import json
import re
import subprocess
import sys
from string import Template

import pytest
import yaml

from harness import ROOT, wait_for

DEPLOY = ROOT / "deploy"
RULES = DEPLOY / "prometheus/recalld.rules.yml"
DASHBOARDS = sorted((DEPLOY / "grafana/dashboards").glob("*.json"))
CONFIGS = sorted(path for folder in ("compose", "kubernetes") for path in (DEPLOY / folder).rglob("recalld.yaml"))

ABSENT_FROM_DEMO = re.compile("|".join([
    "recalld_(kafka|shard|state)_",  # it has no Kafka and no state
    "recalld_finding",  # its streams are clean
    "recalld_lost_messages_total",  # only for producers that number their lines
    "classifier_(recall_since_drop|recall_drop_start|recall_drop_explained|restoring)",  # only during a drop
]))


def run(*args):
    result = subprocess.run(args, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def rules():
    return [rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]


def alerts():
    return [rule for rule in rules() if "alert" in rule]


def dashboard_queries():
    for path in DASHBOARDS:
        dashboard = json.loads(path.read_text())
        for variable in dashboard["templating"]["list"]:
            if variable["type"] == "query":
                yield re.fullmatch(r"query_result\((.*)\)", variable["query"])[1]
        for panel in dashboard["panels"]:
            yield from (target["expr"] for target in panel.get("targets", []))


def test_prometheus_and_alertmanager_accept_their_configs():
    run("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml")
    run("promtool", "check", "rules", RULES)
    run("amtool", "check-config", DEPLOY / "prometheus/alertmanager.yml")


def test_every_alert_passes_a_case_that_fires_and_one_that_does_not():
    path = RULES.with_suffix(".test.yml")
    run("promtool", "test", "rules", path)
    cases = {(case["alertname"], "exp_alerts" in case)
             for test in yaml.safe_load(path.read_text())["tests"] for case in test["alert_rule_test"]}
    assert cases == {(rule["alert"], fires) for rule in alerts() for fires in (True, False)}


def test_every_alert_links_to_its_runbook_entry():
    runbook = (ROOT / "docs/alerts.md").read_text()
    for rule in alerts():
        assert rule["annotations"]["runbook"] == f"docs/alerts.md#{rule['alert'].lower()}"
        assert f"\n### {rule['alert']}\n" in runbook


def test_kubernetes_gets_the_same_rules():
    assert yaml.safe_load(run(DEPLOY / "kubernetes/prometheus-rule"))["spec"] == yaml.safe_load(RULES.read_text())


def test_committed_dashboards_are_the_generators_output(tmp_path):
    run(sys.executable, DEPLOY / "grafana/generate.py", tmp_path)
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {p.name: p.read_text() for p in DASHBOARDS}


def test_no_dashboard_counts_a_shard_beside_its_merger():
    for query in dashboard_queries():
        assert query.count("classifier_") == query.count('recalld_role_info{role="shard"}'), query


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: str(path.parent.relative_to(DEPLOY)))
def test_shipped_config_is_accepted(recalld, tmp_path, path):
    # Stand-ins for what a pod provides: its secret, and a host name that ends in a number.
    (tmp_path / "token").write_text("a-token-for-this-test-only-0123456789\n")
    config = tmp_path / "recalld.yaml"
    config.write_text(path.read_text().replace("/run/secrets/recalld", str(tmp_path)).replace("ordinal/", "0/"))
    result = recalld("check-config", config)
    assert result.returncode == 0, result.stderr


def test_rules_and_dashboards_find_their_data_in_the_demo(serve, prometheus):
    server = prometheus([serve(command="demo").address], rule_files=[RULES])

    # A healthy daemon leaves an alert's expression empty, so look for each series that a rule reads or records.
    pending = set(re.findall(r"(?<![\w:])(?:classifier|recalld)_\w+", RULES.read_text()))
    pending |= {"model:classifier_recall_upper:min", "model:recalld_silence:seconds", *dashboard_queries()}

    def has_data(query):
        # Only the shadow version, v8, has a paired comparison.
        version = "v8" if "classifier_paired_" in query else "v7"
        found = server.query(Template(query).substitute(
            model="fraud", version=version, window="5m", __rate_interval="1m"))
        return found or ABSENT_FROM_DEMO.search(query)

    def all_found():
        pending.difference_update([query for query in pending if has_data(query)])
        return not pending

    try:
        wait_for(all_found, timeout=30)
    finally:
        print("Without data:", *sorted(pending), sep="\n")

    def health():
        groups = json.loads(server.get("/api/v1/rules"))["data"]["groups"]
        return [(rule["health"], rule.get("lastError")) for group in groups for rule in group["rules"]]

    wait_for(lambda: ("unknown", None) not in health())
    assert health() == [("ok", None)] * len(rules())
