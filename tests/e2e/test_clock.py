"""The wall clock is set while the daemon runs. tests/unit/clock_test.cpp has the finer cases."""

import pytest

from streams import binary

HOUR, DAY = 3_600, 86_400


def held(daemon):
    return [daemon.examples(window) for window in ("5m", "1h", "24h")]


@pytest.mark.parametrize("end", ["stop", "kill"])
@pytest.mark.parametrize("error", [365 * DAY, -HOUR])
def test_once_the_clock_is_right_again_so_are_the_windows(faulty, error, end):
    daemon, faults = faulty()
    daemon.post(binary(1_000))
    faults.set(clock_offset_seconds=error)
    daemon.post(binary(100))
    daemon.metrics()
    getattr(daemon, end)()
    # It is down for twenty seconds.
    faults.set(clock_offset_seconds=error + 20)
    daemon.start()
    daemon.metrics()
    faults.set(clock_offset_seconds=20)
    daemon.post(binary(10))
    assert held(daemon) == [1_110] * 3
    daemon.wait_for_log("the clock went from")

    faults.set(clock_offset_seconds=2 * HOUR)
    daemon.post(binary(1))
    assert held(daemon) == [1, 1, 1_111]
    faults.set(clock_offset_seconds=2 * DAY)
    assert held(daemon) == [0, 0, 0]


def test_a_kafka_merger_still_hears_a_shard_whose_clock_was_ahead(kafka, serve, faulty):
    cluster = kafka(1, "events", "fleet")
    shard, faults = faulty(cluster.input("events", summary_topic="fleet"))
    faults.set(clock_offset_seconds=365 * DAY)
    cluster.produce("events", binary(10))
    shard.wait_for_events(10)
    shard.stop()
    merger = serve({**cluster.input(), "inputs": [{"kafka_summaries": cluster.address, "topics": ["fleet"]}]})
    assert merger.metrics().value("recalld_shard_stale") == 1
    faults.set(clock_offset_seconds=0)
    shard.start()
    cluster.produce("events", binary(20))
    merger.wait_until(lambda page: page.figure("window_examples") == 30 and page.value("recalld_shard_stale") == 0)
