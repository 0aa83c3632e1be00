"""Every record is counted once. Examples with no id prove it: a repeated one cannot be told from a new one."""

import itertools
import json
import re
import subprocess
import threading
import time

import pytest

from apache_kafka import PASSWORD, USER
from harness import RECALLD, wait_for
from oracle import Truth
from streams import apart, binary

EARLIEST = {"auto.offset.reset": "earliest"}
UP, LAG = "recalld_kafka_input_up", "recalld_kafka_lag_records"


def caught_up(daemon, events):
    daemon.wait_for_events(events, timeout=90)
    daemon.wait_until(lambda page: page.value(UP) == 1 and page.select(LAG) and page.total(LAG) == 0, timeout=90)
    return daemon.wait_for_events(events)


def defaulted(page):
    return page.total("recalld_join_results_total", result="defaulted")


def with_defaults(config):
    config["defaults"].update(settle="1m", default_actual=0)
    return config


def fleet(cluster, serve, topics, summaries):
    shards = [serve(cluster.input(*topics, shard=f"{k}/3", summary_topic=summaries)) for k in range(3)]
    return shards, serve({**cluster.input(), "inputs": [{"kafka_summaries": cluster.address, "topics": [summaries]}]})


def merged(merger, count):
    return merger.wait_until(lambda page: (page.figure("window_examples") or 0) >= count, timeout=120)


def test_three_shards_and_a_merger_outlast_a_broker_and_a_shard_killed_under_load(cluster, serve):
    topics = [cluster.create(name, 6) for name in ("predictions", "outcomes")]
    shards, merger = fleet(cluster, serve, topics, cluster.create("fleet", 1, cleanup_policy="compact"))
    producer, sent, failures, done = cluster.producer(), [], [], threading.Event()

    def load():
        for seed in itertools.takewhile(lambda _: not done.wait(0.2), itertools.count()):
            joined, anonymous = binary(400, seed), binary(400, seed + 10**6)
            predictions, outcomes = apart(joined, prefix=seed)
            for topic, events in zip(topics, (predictions + anonymous, outcomes)):
                for event in events:
                    producer.produce(topic, json.dumps(event), event.get("id"),
                                     on_delivery=lambda error, _: error and failures.append(error))
            producer.poll(0)
            sent.extend(joined + anonymous)

    loader = threading.Thread(target=load)
    loader.start()
    try:
        merged(merger, 1)
        cluster.kill(1)
        shards[0].kill()
        merged(merger, len(sent) // 3)
        shards[0].start()
        merged(merger, len(sent))
        cluster.revive()
        cluster.kill(2)
        merged(merger, len(sent))
    finally:
        done.set()
        loader.join()
    assert producer.flush(120) == 0 and not failures
    Truth(sent).check(merged(merger, len(sent)))
    assert sum(shard.metrics().total("recalld_kafka_offset_resets_total") for shard in shards) == 0
    assert sum(shard.examples() for shard in shards) == len(sent)


def test_a_new_merger_finds_every_shard_in_a_compacted_topic(cluster, serve):
    summaries = cluster.create("compacted", 2, cleanup_policy="compact", segment_ms=1_000,
                               min_cleanable_dirty_ratio=0.01)
    shards, merger = fleet(cluster, serve, [cluster.create("wide", 3)], summaries)
    # Enough models for a summary of several pieces.
    examples = [{**example, "model": f"m{n % 40}"} for n, example in enumerate(binary(120_000))]
    cluster.produce("wide", examples)
    merger.wait_until(lambda page: page.total("classifier_window_examples", window="all") == len(examples), timeout=90)
    merger.stop()
    shards[0].stop()

    def keys():
        return cluster.kcat(summaries, "-C", "-e", "-q", "-f", "%k\n").split()

    wait_for(lambda: keys().count("0/0") == 1, timeout=120)
    assert "0/1" in keys()
    merger = serve({**cluster.input(), "inputs": [{"kafka_summaries": cluster.address, "topics": [summaries]}]})
    Truth([example for example in examples if example["model"] == "m7"]).check(merger.metrics(), model="m7")
    assert merger.examples() == len(examples)


def test_aborted_transactions_are_not_counted_and_an_open_one_is_no_lag(cluster, serve):
    topic = cluster.create("transactions", 3)
    daemon = serve(with_defaults(cluster.input(topic)))
    past = time.time() - 600
    committed = binary(300, 1, time=past) + binary(300, 2, time=past)
    with cluster.java_client() as client:
        client.transact(topic, binary(200, 3), "abort")
        client.transact(topic, committed[:300], "commit")
        client.transact(topic, binary(200, 4), "abort")
        client.transact(topic, committed[300:], "flush")
        Truth(committed[:300]).check(caught_up(daemon, 300))
        daemon.kill()
        daemon.start()
        daemon.post([{"model": "waiting", "id": 1, "score": 0.9, "time": past}])
        daemon.wait_until(lambda page: defaulted(page) == 1)
        client.do("commit")
    Truth(committed).check(caught_up(daemon, 601), model="default")


def test_no_default_applies_while_one_partitions_leader_is_away(cluster, serve):
    topic = cluster.create("unreplicated", 2, replicas=1)
    daemon = serve(with_defaults(cluster.input(topic)))
    daemon.wait_until(lambda page: page.value(UP) == 1)
    cluster.kill(2)
    daemon.wait_until(lambda page: page.value(UP) == 0)
    examples = binary(1_000, time=time.time() - 600)
    predictions, outcomes = apart(examples)
    daemon.post(predictions)
    # Longer than the controller takes to give the broker up.
    time.sleep(15)
    metrics = daemon.metrics()
    assert (defaulted(metrics), metrics.value(UP)) == (0, 0)
    daemon.post(outcomes[:900])
    cluster.revive()
    daemon.wait_until(lambda page: defaulted(page) == 100, timeout=60)


def test_an_expired_offset_stops_it_only_if_records_were_missed(cluster, serve):
    topic = cluster.create("expiring", 1)
    daemon = serve(cluster.input(topic))
    with cluster.java_client() as client:
        # The transaction's marker takes offset 100.
        client.transact(topic, binary(100), "commit")
        caught_up(daemon, 100)
        time.sleep(1)  # Nothing shows that the marker has been read.
        daemon.stop()
        cluster.produce(topic, binary(100))
        client.do("expire", topic, 101)
        daemon.start()
        caught_up(daemon, 200)
        daemon.stop()
        cluster.produce(topic, binary(100))
        client.do("expire", topic, 231)
    status, log = daemon.fail_to_start()
    assert status == 1 and "offset 201 has expired" in log
    daemon.configure(cluster.input(topic, properties=EARLIEST))
    daemon.start()
    assert caught_up(daemon, 270).value("recalld_kafka_offset_resets_total") == 1


@pytest.mark.parametrize("running", [False, True], ids=["stopped", "running"])
@pytest.mark.parametrize("records", [600, 1_500])
def test_a_topic_that_was_made_again_is_refused_and_then_read_whole(cluster, serve, records, running):
    topic = cluster.create(f"again-{records}-{running}", 1)
    cluster.produce(topic, binary(1_000))
    daemon = serve(cluster.input(topic))
    caught_up(daemon, 1_000)
    if not running:
        daemon.stop()
    cluster.delete(topic)
    cluster.produce(cluster.create(topic, 1), binary(records, seed=2))
    if not running:
        daemon.launch()
    assert daemon.wait() == 1 and "made again" in daemon.log
    daemon.configure(cluster.input(topic, properties=EARLIEST))
    daemon.start()
    Truth(binary(1_000) + binary(records, seed=2)).check(caught_up(daemon, 1_000 + records))


@pytest.fixture
def secured(cluster, serve, save):
    def start(topic, mechanism=None, password=PASSWORD, **options):
        properties = {"ssl.ca.location": str(cluster.certificate)}
        if mechanism:
            properties |= {"security.protocol": "sasl_ssl", "sasl.mechanism": mechanism, "sasl.username": USER}
        else:
            properties |= {"security.protocol": "ssl", "ssl.certificate.location": str(cluster.certificate),
                           "ssl.key.location": str(cluster.key)}
        cluster.produce(cluster.create(topic, 2), binary(500))
        return serve(cluster.input(topic, kafka=cluster.sasl_address if mechanism else cluster.tls_address,
                                   properties=properties,
                                   property_files={"sasl.password": str(save("password", password))}), **options)

    return start


@pytest.mark.parametrize("mechanism", [None, "PLAIN"], ids=["certificate", "PLAIN"])
def test_tls_and_sasl(secured, mechanism):
    Truth(binary(500)).check(caught_up(secured(f"secured-{mechanism}", mechanism), 500))


def test_a_wrong_password_is_named_and_not_shown(secured):
    daemon = secured("refused", "PLAIN", "another-password", start=False)
    daemon.launch()
    daemon.wait_for_log("Invalid username or password")
    assert daemon.metrics().value(UP) == 0
    assert "another-password" not in daemon.log and "2.6.1" not in daemon.log


def test_scram_logs_in_or_the_library_is_named(secured):
    version = re.search(r"librdkafka (\d+)\.(\d+)\.(\d+)", subprocess.check_output([RECALLD, "--version"], text=True))
    daemon = secured("scram", "SCRAM-SHA-512", start=False)
    if tuple(map(int, version.groups())) >= (2, 6, 1):
        daemon.start()
        Truth(binary(500)).check(caught_up(daemon, 500))
    else:
        daemon.launch()
        daemon.wait_for_log("Use librdkafka 2.6.1 or later")
