import time

import pytest

from harness import free_address, json_lines
from oracle import Truth
from streams import apart, as_csv, binary

EXAMPLES = binary(3_000)


@pytest.fixture
def files(save):
    predictions, outcomes = apart(EXAMPLES)
    return [save("predictions.csv", as_csv(predictions).replace("score", "y_prob")),
            save("outcomes.jsonl", json_lines(outcomes)), "--field", "score=y_prob", "--model", "fraud"]


@pytest.mark.parametrize("target", ["endpoint", "url"])
def test_files_reach_the_daemon_with_their_fields_mapped(recalld, daemon, files, target):
    assert recalld("send", *files, "--to", getattr(daemon, target)).returncode == 0
    Truth(EXAMPLES).check(daemon.wait_for_events(6_000), model="fraud")


def test_kafka_records_are_keyed_by_id_as_java_would_place_them(kafka, recalld, serve, files):
    cluster = kafka(6, "events", "expected")
    assert recalld("send", *files, "--to", f"kafka://{cluster.address}/events").returncode == 0
    cluster.produce("expected", apart(EXAMPLES)[1])
    assert cluster.partitions_by_key("events") == cluster.partitions_by_key("expected")
    Truth(EXAMPLES).check(serve(cluster.input("events")).wait_for_events(6_000), model="fraud")


def test_a_rate_is_not_exceeded(recalld, daemon):
    start = time.monotonic()
    assert recalld("send", "-", "--to", daemon.endpoint, "--rate", 200, input=as_csv(EXAMPLES[:300])).returncode == 0
    # Only a lower bound, which a slow machine cannot break.
    assert time.monotonic() - start >= 1
    daemon.wait_for_events(300)


def test_a_rejected_row_exits_1_and_the_rest_arrive(recalld, daemon):
    result = recalld("send", "-", "--to", daemon.url, input="score,actual\n0.9,1\nhigh,1\n0.2,0\n")
    assert result.returncode == 1
    assert "high" in result.stderr
    daemon.wait_for_events(2)


def test_an_absent_daemon_is_named(recalld, files):
    address = free_address()
    result = recalld("send", *files, "--to", f"http://{address}")
    assert result.returncode == 1
    assert address in result.stderr
