import json
import re
import socket
import time

import pytest

from harness import ALL
from oracle import Truth
from streams import apart, binary


def test_a_kafka_merger_exports_the_findings_of_its_shards(kafka, serve):
    cluster = kafka(1, "events", "fleet")
    serve(cluster.input("events", summary_topic="fleet"))
    merger = serve({**cluster.input(), "inputs": [{"kafka_summaries": cluster.address, "topics": ["fleet"]}]})
    cluster.produce("events", [{"id": n, "predicted": "yes" if n % 2 else "no", "actual": n % 2} for n in range(40)])
    merger.wait_until(lambda page: page.value("recalld_finding", model="default", kind="class_mismatch"), timeout=60)
    assert "shard 0" in merger.models()[0]["findings"][0]["message"]


def test_three_shards_and_a_merger_equal_one_process_through_crashes_and_an_outage(kafka, serve):
    cluster = kafka(6, "predictions", "outcomes", "fleet:1")
    shards = [serve(cluster.input("predictions", "outcomes", shard=f"{k}/3", summary_topic="fleet")) for k in range(3)]
    merger = serve({**cluster.input(), "inputs": [{"kafka_summaries": cluster.address, "topics": ["fleet"]}]})
    single = serve(ALL)
    sent = []

    def produce(seed):
        # A repeated example that has no id cannot be told from a new one, so only exact offsets keep these right.
        joined, anonymous = binary(3_000, seed, segments={"round": str(seed)}), binary(500, seed + 100)
        predictions, outcomes = apart(joined, prefix=seed)
        cluster.produce("predictions", predictions + anonymous)
        cluster.produce("outcomes", outcomes)
        single.post(predictions + anonymous + outcomes)
        sent.extend(joined + anonymous)

    def merged():
        return merger.wait_until(lambda page: (page.figure("window_examples") or 0) >= len(sent), timeout=60)

    produce(1)
    shards[0].kill()
    produce(2)
    shards[0].start()
    merged()
    merger.kill()

    cluster.switch("down")
    shards[1].wait_until(lambda page: page.value("recalld_kafka_input_up") == 0, timeout=60)
    cluster.switch("up")
    produce(3)
    merger.start()

    fleet, one = merged(), single.metrics()
    for metrics, window in ((one, "all"), (fleet, "all"), (fleet, "1h")):
        Truth(sent).check(metrics, window=window)
    for name in ("classifier_segment_confusion", "classifier_examples_total", "classifier_predictions_total"):
        for labels, value in one.select(name):
            assert fleet.value(name, **labels) == value, (name, labels)
    assert [value for _, value in fleet.select("recalld_shard_stale")] == [0, 0, 0]
    assert fleet.value("recalld_role_info", role="merger") == 1
    shares = [shard.metrics().figure("window_examples") for shard in shards]
    assert sum(shares) == len(sent) and min(shares) > 0


def test_a_bad_record_does_not_block_its_partition(kafka, serve):
    cluster = kafka(1, "events")
    examples = binary(100)
    cluster.produce("events", [*examples[:50], "not JSON", *examples[50:]])
    daemon = serve(cluster.input("events"))
    metrics = daemon.wait_for_events(100)
    Truth(examples).check(metrics)
    assert metrics.total("recalld_rejected_events_total") == 1
    daemon.wait_until(lambda page: page.value("recalld_kafka_lag_records", topic="events", partition=0) == 0)


def test_no_default_applies_because_one_topic_of_a_backlog_was_read_first(kafka, serve):
    cluster = kafka(2, "predictions", "outcomes")
    examples = binary(5_000, time=time.time() - 600)
    predictions, outcomes = apart(examples)
    cluster.produce("predictions", predictions)
    cluster.produce("outcomes", [{**outcome, "time": examples[0]["time"] + 1} for outcome in outcomes])
    config = cluster.input("predictions", "outcomes")
    config["defaults"].update(settle="1m", default_actual=0)
    daemon = serve(config)
    daemon.wait_for_events(10_000)
    metrics = daemon.wait_until(lambda page: page.figure("window_examples") == 5_000)
    Truth(examples).check(metrics)
    assert metrics.value("recalld_join_results_total", result="defaulted") == 0


@pytest.mark.parametrize("outage", ["down", "frozen"])
def test_a_stop_does_not_wait_for_a_commit_that_no_broker_takes(kafka, serve, outage):
    cluster = kafka(1, "events")
    cluster.produce("events", binary(10))
    daemon = serve(cluster.input("events"))
    daemon.wait_for_events(10)
    time.sleep(0.5)  # The first commit is made at once, and the next two seconds later.
    cluster.produce("events", binary(10))
    daemon.wait_for_events(20)
    if outage == "down":
        cluster.switch("down")
    with cluster.frozen():
        time.sleep(2.5)
        daemon.stop()


def test_topics_with_different_partitioners_are_diagnosed(kafka, serve):
    cluster = kafka(4, "predictions", "outcomes")
    predictions, outcomes = apart(binary(1_000))
    cluster.produce("predictions", predictions)
    cluster.produce("outcomes", outcomes, partitioner="consistent")
    shard = serve(cluster.input("predictions", "outcomes", shard="0/2"))
    shard.wait_for_log("outcomes by CRC32, predictions by murmur2")


def assert_gives_up(daemon, *words):
    status, log = daemon.fail_to_start()
    assert status in (1, 2)
    assert [word for word in words if word not in log] == []


def test_a_missing_topic_is_named(kafka, serve):
    assert_gives_up(serve(kafka(2, "events").input("misspelt"), start=False), "misspelt")


def test_shards_need_topics_with_equal_partition_counts(kafka, serve):
    config = kafka(6, "predictions", "outcomes:4").input("predictions", "outcomes", shard="0/2")
    assert_gives_up(serve(config, start=False), "partitions", "predictions", "outcomes")


def test_a_changed_number_of_shards_is_refused(kafka, serve):
    cluster = kafka(6, "events")
    cluster.produce("events", apart(binary(100))[0])
    daemon = serve(cluster.input("events", shard="0/2"))
    daemon.wait_until(lambda page: page.total("recalld_events_total"))
    daemon.stop()
    daemon.configure(cluster.input("events", shard="0/3"))
    assert_gives_up(daemon, "0/2", "0/3")


def test_an_expired_offset_is_refused_until_a_reset_is_asked_for(kafka, serve):
    cluster = kafka(1, "events")
    cluster.produce("events", binary(10))
    daemon = serve(cluster.input("events"))
    daemon.wait_for_events(10)
    daemon.stop()
    # The mock cluster keeps 5 MiB of a partition.
    cluster.produce("events", [{**example, "note": "x" * 100_000} for example in binary(100)])
    assert_gives_up(daemon, "expired", "auto.offset.reset")
    daemon.configure(cluster.input("events", properties={"auto.offset.reset": "earliest"}))
    daemon.start()
    daemon.wait_until(lambda page: page.total("recalld_events_total") > 10)


@pytest.mark.parametrize("records", [600, 1_000, 1_500])
def test_another_log_under_the_same_name_is_refused_and_then_read_whole(kafka, serve, records):
    first, second = kafka(1, "events"), kafka(1, "events")
    first.produce("events", binary(1_000))
    second.produce("events", binary(records, seed=2))
    daemon = serve(first.input("events"))
    daemon.wait_for_events(1_000)
    daemon.stop()
    daemon.configure(second.input("events"))
    assert_gives_up(daemon, "another cluster", "auto.offset.reset: earliest")
    daemon.configure(second.input("events", properties={"auto.offset.reset": "earliest"}))
    for _ in range(2):
        daemon.start()
        daemon.wait_until(lambda page: page.value("recalld_kafka_lag_records") == 0)
        assert daemon.wait_for_events(1_000 + records).value("recalld_kafka_offset_resets_total") == 1
        daemon.kill()


def test_no_default_applies_while_one_partition_has_no_leader(kafka, serve):
    cluster = kafka(2, "events")
    config = cluster.input("events")
    config["defaults"].update(settle="1m", default_actual=0)
    daemon = serve(config)
    daemon.wait_until(lambda page: page.value("recalld_kafka_input_up") == 1)
    cluster.switch("leader events 1 -1")
    daemon.wait_until(lambda page: page.value("recalld_kafka_input_up") == 0)
    daemon.post(apart(binary(100, time=time.time() - 600))[0])
    assert daemon.examples() == 0
    cluster.switch("leader events 1 1")
    daemon.wait_until(lambda page: page.value("recalld_join_results_total", result="defaulted") == 100, timeout=60)


def test_json_in_schema_registrys_framing_is_read(kafka, serve):
    cluster = kafka(1, "events")
    # The id's last byte is a brace.
    framing = "\0\0\0\1{"
    cluster.produce("events", [framing + json.dumps(example) for example in binary(10)] + [framing + "\2avro"])
    daemon = serve(cluster.input("events"))
    daemon.wait_for_events(10)
    daemon.wait_for_log("Avro and Protobuf are not read")


def test_a_shard_number_comes_from_the_host_name(kafka, serve):
    host = socket.gethostname().split(".")[0]
    ordinal = re.search(r"\d*$", host)[0]
    daemon = serve(kafka(2, "events").input("events", shard="ordinal/2"), start=False)
    if ordinal and int(ordinal) < 2:
        daemon.start()
        daemon.wait_until(lambda page: page.select("recalld_kafka_lag_records", partition=int(ordinal)))
    else:
        assert_gives_up(daemon, host, "from 0 to 1")
