"""Ids that come back, through the daemon, `replay` and `send`."""

import csv
import io
import random

import pytest

from harness import ALL
from oracle import Truth
from streams import as_csv, binary

USERS, DAYS = 50, 30
EXAMPLES = binary(USERS * DAYS)


def nightly(hour):
    """A row for each user and night, and its outcome at that hour."""
    rows = [({"user": f"u|{n % USERS}", "day": f"2025-01-{1 + n // USERS:02}"}, example)
            for n, example in enumerate(EXAMPLES)]
    return ([{**key, "at": f"{key['day']}T01:00:00Z", "score": example["score"]} for key, example in rows],
            [{**key, "at": f"{key['day']}T{hour:02}:00:00Z", "actual": example["actual"]} for key, example in rows])


@pytest.mark.parametrize("hour, fields", [
    (1, ["--field", "id=user", "--field", "time=at"]),
    (2, ["--field", "id=user", "--field", "time=at"]),
    (0, ["--field", "id=user,day"]),
])
def test_a_replay_says_the_same_for_any_order_of_files_and_rows(recalld, replay, save, hour, fields):
    predictions, outcomes = nightly(hour)
    files = [save("p.csv", as_csv(predictions)), save("o.csv", as_csv(outcomes))]
    Truth(EXAMPLES).check(replay(*files, *fields))
    random.Random(1).shuffle(predictions)
    others = [save("o2.csv", as_csv(outcomes[::-1])), save("p2.csv", as_csv(predictions))]
    results = [recalld("replay", *paths, *fields) for paths in (files, files[::-1], others)]
    assert {(result.stdout, result.stderr) for result in results} == {(results[0].stdout, "")}


def test_periods_hold_each_night_with_its_own_labels(recalld, save):
    predictions, outcomes = nightly(2)
    result = recalld("replay", save("o.csv", as_csv(outcomes)), save("p.csv", as_csv(predictions)),
                     "--field", "id=user", "--field", "time=at", "--every", "1d", "--format", "csv")
    found = [float(row["accuracy"]) for row in csv.DictReader(io.StringIO(result.stdout))]
    nights = [Truth(EXAMPLES[n:n + USERS]) for n in range(0, USERS * DAYS, USERS)]
    assert found == pytest.approx([night.figures["accuracy"] for night in nights])


def test_outcomes_dated_before_their_predictions_are_a_finding_in_a_replay(recalld, save):
    predictions, outcomes = nightly(0)
    result = recalld("replay", save("p.csv", as_csv(predictions)), save("o.csv", as_csv(outcomes)),
                     "--field", "id=user", "--field", "time=at")
    assert result.returncode == 0
    assert "reused_ids" in result.stderr and "dated before" in result.stderr


def test_ids_that_a_spreadsheet_has_rounded_are_a_finding(recalld, save):
    rows = [{"id": f"{9912100000000000 + n * 10 ** 9:.5E}", **example} for n, example in enumerate(binary(40))]
    result = recalld("replay", save("scored.csv", as_csv(rows)))
    assert result.returncode == 0
    assert "lost digits" in result.stderr


def test_an_id_of_several_fields_is_spelled_alike_by_send_and_the_daemon(recalld, serve, save):
    predictions, outcomes = nightly(0)
    daemon = serve(ALL + "inputs: [{zmq_pull: 'tcp://127.0.0.1:0', fields: {id: id}}]\nfields: {id: [user, day]}")
    daemon.post(outcomes)
    endpoint = daemon.log.split("reading zmq_pull ")[1].split()[0]
    sent = recalld("send", save("p.csv", as_csv(predictions)), "--field", "id=user,day", "--to", endpoint)
    assert sent.returncode == 0
    Truth(EXAMPLES).check(daemon.wait_for_events(2 * len(EXAMPLES)))
    assert daemon.post([{"user": "u", "actual": 1}])["errors"][0]["reason"] == "bad_id"


def test_a_finding_is_in_the_metrics_the_api_and_the_log_until_it_clears(daemon):
    def pairs(start, count):
        return [event for n in range(start, start + count)
                for event in ({"id": n, "score": 0.9}, {"id": n, "actual": 1})]

    daemon.post(pairs(0, 1_000))
    daemon.post([{"id": f"other-{n}", "actual": 1} for n in range(5_000)])
    daemon.wait_until(lambda page: page.value("recalld_finding", model="default", kind="unmatched_outcomes") == 1)
    [finding] = daemon.models()[0]["findings"]
    assert finding["kind"] == "unmatched_outcomes"
    daemon.wait_for_log(finding["message"])
    daemon.post(pairs(1_000, 2_000))
    assert daemon.metrics().select("recalld_finding") == []
    daemon.wait_for_log("has cleared")
