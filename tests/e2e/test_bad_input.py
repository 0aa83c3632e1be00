"""A mistake is reported with its cause, and harms nothing around it."""

import json
import socket

import pytest

from harness import ROOT, json_lines

GOOD = {"score": 0.9, "actual": 1}

# Each line, and words that its message must contain.
BAD_LINES = {
    "cut short": ('{"score": 0.9, "actual":', []),
    "not JSON": ("hello there", []),
    "two objects": ('{"score":0.9,"actual":1}{"score":0.9,"actual":1}', []),
    "a score in words": ({"score": "high", "actual": 1}, ["score", "high"]),
    "an unknown class": ({"score": 0.9, "actual": "maybe"}, ["actual", "maybe"]),
    "a negative weight": ({**GOOD, "weight": -2}, ["weight", "-2"]),
    "a time in words": ({**GOOD, "time": "yesterday"}, ["time", "yesterday"]),
    "an outcome with no id": ({"actual": 1}, ["id"]),
    "neither score nor actual": ({"id": "a", "probability": 0.9}, ["score"]),
    "an ambiguous label": ({"score": 0.9, "label": 1}, ["actual: label", "predicted: label"]),
    "too long": ({**GOOD, "padding": "x" * (2 << 20)}, []),
}

# Each config, and words that its error must contain besides the file's name.
BAD_CONFIGS = {
    "an unknown key": ("defaults:\n  wait: 1h\n  windws: [5m]\n", ["windws", "windows", "3"]),
    "a duration in words": ("defaults: {wait: soon}", ["wait", "soon"]),
    "an unknown score type": ("models: {fraud: {score_type: odds}}", ["score_type", "odds", "logit"]),
    "a threshold that is no probability": ("defaults: {threshold: 1.5}", ["threshold", "1.5"]),
    "a threshold that is no number": ("defaults: {threshold: high}", ["threshold", "high", "expected a number"]),
    "a default with no settle": ("defaults: {default_actual: 0}", ["default_actual", "settle"]),
    "a positive that is no class": ("defaults: {classes: [ham, spam], positive: eggs}", ["positive", "eggs"]),
    "broken YAML": ("defaults: {windows: [5m", []),
}


@pytest.mark.parametrize("line, words", BAD_LINES.values(), ids=BAD_LINES)
def test_a_bad_line_is_rejected_alone(daemon, line, words):
    answer = daemon.post([GOOD, line, GOOD])
    [error] = answer["errors"]
    assert (answer["accepted"], answer["rejected"], error["line"]) == (2, 1, 2)
    assert [word for word in words if word not in error["message"]] == []
    metrics = daemon.metrics()
    assert metrics.figure("window_examples") == 2
    assert metrics.total("recalld_rejected_events_total", reason=error["reason"]) == 1


def test_a_bad_line_over_zeromq_is_counted_and_logged(daemon, push):
    push(daemon.endpoint).send(json_lines([GOOD, {"score": "very high", "actual": 1}, GOOD]))
    assert daemon.wait_for_events(2).total("recalld_rejected_events_total") == 1
    daemon.wait_for_log("very high")


@pytest.mark.parametrize("body, count", [(json.dumps(GOOD, indent=2), 1), (json.dumps([GOOD] * 3, indent=2), 3)],
                         ids=["object", "array"])
def test_indented_json_is_no_mistake(daemon, body, count):
    assert daemon.post([body]) == {"accepted": count, "rejected": 0, "errors": []}


def test_an_oversized_body_is_refused_from_its_length(daemon):
    assert daemon.request("POST", "/api/v1/events", headers={"Content-Length": str(17 << 20)}).status == 413
    assert daemon.post([GOOD])["accepted"] == 1


@pytest.mark.parametrize("config, words", BAD_CONFIGS.values(), ids=BAD_CONFIGS)
def test_a_bad_config_is_named_with_its_cause(recalld, save, config, words):
    path = save("bad.yaml", config)
    result = recalld("check-config", path.name, cwd=path.parent)
    assert result.returncode == 2
    assert [word for word in [path.name, *words] if word not in result.stderr] == []


def test_a_bad_config_stops_start_up(serve):
    status, log = serve("defaults: {wait: soon}", start=False).fail_to_start()
    assert status == 2
    assert "soon" in log


@pytest.mark.parametrize("attribute", ["address", "endpoint"])
def test_a_taken_port_stops_start_up(serve, attribute):
    daemon = serve(start=False)
    port = getattr(daemon, attribute).rpartition(":")[2]
    with socket.create_server(("127.0.0.1", int(port))):
        status, log = daemon.fail_to_start()
    assert status == 1
    assert port in log and "in use" in log


def test_every_example_config_is_valid(recalld):
    paths = sorted(ROOT.glob("config/*.yaml"))
    assert paths
    results = {path.name: recalld("check-config", path) for path in paths}
    assert {name: result.stderr for name, result in results.items() if result.returncode} == {}


@pytest.mark.parametrize("args", [["serve", "--no-such-flag"], ["no-such-command"], ["replay"], ["send", "-"]])
def test_wrong_usage_exits_2(recalld, args):
    result = recalld(*args)
    assert result.returncode == 2
    assert result.stderr


@pytest.mark.parametrize("command", ["serve", "demo", "replay", "send", "check-config", "keygen"])
def test_every_command_has_help(recalld, command):
    result = recalld(command, "--help")
    assert result.returncode == 0
    assert f"recalld {command}" in result.stdout


LONG_TEXTS = ["家" * 27, "a" + "я" * 100, "🐈" * 60, "家" * 100]


@pytest.mark.parametrize("text", LONG_TEXTS, ids=range(len(LONG_TEXTS)))
def test_long_text_in_any_script_is_quoted_whole_or_cut_between_characters(daemon, push, text):
    bad = [{"score": 0.9, "actual": text}, {"model": text, "score": text}, {"score": 0.9, "time": text},
           {"score": 0.9, "version": text, "weight": text}, text, text.encode()[:-1]]
    answer = daemon.post([{"score": 0.9, "actual": 1}, *bad])
    assert (answer["accepted"], answer["rejected"]) == (1, len(bad))
    assert f'"{text[:80]}"' in answer["errors"][0]["message"]
    push(daemon.endpoint).send(json_lines(bad))
    daemon.wait_until(lambda page: page.total("recalld_rejected_events_total") == 2 * len(bad))
    daemon.kill()
    daemon.start()
    assert daemon.examples() == 1
    assert "\ufffd" not in daemon.log + daemon.get("/api/v1/models")


def test_replay_shows_a_latin_1_row_and_long_names(recalld, save):
    first, second = "家" * 81 + "猫", "家" * 81 + "犬"
    rows = f"predicted,actual,city\n{first},{first},x\n{second},{first},x\n".encode() + "1,1,Bogotá".encode("latin-1")
    result = recalld("replay", save("rows.csv", rows))
    assert result.returncode == 1
    assert "Bogot\\xe1" in result.stderr
    assert first in result.stdout and second in result.stdout
