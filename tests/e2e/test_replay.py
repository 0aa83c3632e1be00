"""What `recalld replay` reports."""

import csv
import io
import json
import re

import pytest

from harness import Metrics, json_lines
from oracle import Truth, close_to
from streams import apart, as_csv, binary, mixed, shuffled, weighted, with_recall

EXAMPLES = binary(2_500, model="fraud")


@pytest.fixture
def report(recalld, save):
    def run(events, *args):
        result = recalld("replay", save("events.jsonl", json_lines(events)), *args)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture
def rows(report):
    return lambda events, *args: list(csv.DictReader(io.StringIO(report(events, "--format", "csv", *args))))


def assert_rows_show(rows, periods):
    assert len(rows) == len(periods)
    for row, examples in zip(rows, periods):
        truth = Truth(examples).figures
        for name in ("window_examples", "recall", "roc_auc", "log_loss"):
            assert float(row[name]) == close_to(name, truth[name]), name


def test_the_default_report_is_for_reading(report):
    text = report(EXAMPLES).lower()
    assert [word for word in ("fraud", "recall", "precision", "auc") if word not in text] == []
    counts = re.findall(r"\d+", text.replace(",", ""))
    assert all(str(int(cell)) in counts for cell in Truth(EXAMPLES).confusion.flat)


def test_json_has_the_shape_of_the_api(report):
    document = json.loads(report(EXAMPLES, "--format", "json"))
    [window] = document["models"][0]["versions"][0]["windows"]
    assert (document["mode"], window["name"]) == ("replay", "all")
    assert_rows_show([window["figures"]], [EXAMPLES])


def test_csv_has_one_row_without_periods(rows):
    assert_rows_show(rows(EXAMPLES), [EXAMPLES])


def test_html_is_self_contained_and_keeps_names_as_text(report):
    page = report(binary(50, model="</script><b>fraud"), "--format", "html")
    assert page.lower().startswith("<!doctype html")
    assert "fraud" in page and "</script><b>" not in page
    assert not re.search(r"""<(script|link|img)\b[^>]*\b(src|href)=["'](?!data:)""", page)


@pytest.mark.parametrize("name", ["=1+1", "+1+1", "-1+1", "@SUM(1)"])
def test_no_csv_cell_is_a_formula(rows, name):
    [row] = rows(binary(50, model=name, version=name))
    for cell in (row["model"], row["version"]):
        assert name in cell and cell[0] not in "=+-@"


def test_periods_of_a_count_go_by_the_predictions_position(rows):
    predictions, outcomes = apart(EXAMPLES)
    assert_rows_show(rows(shuffled(outcomes) + predictions, "--every", 1000),
                     [EXAMPLES[:1000], EXAMPLES[1000:2000], EXAMPLES[2000:]])


@pytest.mark.parametrize("every, spans", [
    ("1d", [("2024-02-28", "2024-02-28T23:59:59Z"), ("2024-02-29", "2024-03-01T00:30:00+01:00"),
            ("2024-03-01", "2024-03-01T12:00:00")]),
    ("1mo", [("2024-01-01", "2024-01-31T23:59:59Z"), ("2024-02-01", "2024-02-29"), ("2024-03-01", "2024-03-31")]),
], ids=["1d", "1mo"])
def test_periods_of_time_go_by_the_predictions_time_in_any_row_order(rows, every, spans):
    periods = [binary(100 + n, seed=n, time=first) + binary(50, seed=10 + n, time=last)
               for n, (first, last) in enumerate(spans)]
    assert_rows_show(rows(mixed(sum(periods, [])), "--every", every), periods)


def test_periods_show_when_the_drop_alert_would_have_fired(rows):
    events = with_recall(0.9, 10_000) + with_recall(0.6, 2_000, seed=2) + with_recall(0.9, 6_000, seed=3)
    raised = [float(row["recall_drop"]) for row in rows(events, "--every", 2000)]
    assert raised == [0, 0, 0, 0, 0, 1, 1, 0, 0]


def test_the_end_of_the_input_settles_everything(report):
    predictions, outcomes = apart(EXAMPLES)
    positives = [outcome for outcome in outcomes if outcome["actual"]]
    text = report(predictions + positives, "--settle", "3d", "--default-actual", 0, "--format", "prometheus")
    Truth(EXAMPLES).check(Metrics(text))


@pytest.mark.parametrize("flags, examples", [([], 2), (["--wait", "7d"], 1)], ids=["by default", "with wait"])
def test_a_prediction_expires_only_if_wait_is_set(report, flags, examples):
    events = [{"id": "late", "score": 0.9, "time": "2024-01-01"}, {"id": "soon", "score": 0.9, "time": "2024-01-01"},
              {"id": "soon", "actual": 1, "time": "2024-01-02"}, {"id": "late", "actual": 1, "time": "2024-03-01"}]
    assert Metrics(report(events, *flags, "--format", "prometheus")).figure("window_examples") == examples


def test_rejected_rows_are_summed_up_and_the_rest_reported(recalld, save):
    path = save("scores.csv", as_csv(EXAMPLES + [{"model": "fraud", "actual": 1, "score": "high"}] * 37))
    result = recalld("replay", path, "--format", "prometheus")
    assert result.returncode == 1
    assert [word for word in ("37", "2502", "high") if word not in result.stderr.replace(",", "")] == []
    assert len(result.stderr.splitlines()) < 10
    Truth(EXAMPLES).check(Metrics(result.stdout))


@pytest.mark.parametrize("flags", [["--format", "xml"], ["--every", "often"], ["--field", "colour=red"],
                                   ["--threshold", "2"], ["--default-actual", "0"]], ids=lambda flags: flags[0])
def test_a_wrong_flag_exits_2(recalld, flags):
    assert recalld("replay", "-", *flags, input=as_csv(EXAMPLES[:5])).returncode == 2


def test_replay_and_a_live_daemon_agree(report, daemon):
    events = mixed(weighted(binary(2_000, version="v1", segments={"country": "DE"})))
    events += events[:100]
    daemon.post(events)
    live, replayed = daemon.metrics(), Metrics(report(events, "--format", "prometheus"))
    for name in ("confusion", "segment_confusion", "recall", "recall_lower", "roc_auc", "log_loss", "brier_score"):
        series = live.select(f"classifier_{name}")
        assert series
        for labels, value in series:
            assert replayed.value(f"classifier_{name}", **labels) == close_to(name, value), name
