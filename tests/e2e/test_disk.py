"""Disks that are small, full or failing."""

import http.client
import os
import signal
import time

import pytest

from harness import ALL, free_endpoint, json_lines, wait_for
from streams import binary

MODELS = 60
COUNTED = "defaults: {windows: [all, 1000]}\n"


def for_each_model(seed):
    return [{**example, "model": f"m{n % MODELS}"} for n, example in enumerate(binary(20 * MODELS, seed))]


def assert_each_model_has(daemon, rounds):
    counts = daemon.metrics().select("classifier_window_examples", window="all")
    assert [value for _, value in counts] == [20 * rounds] * MODELS


def test_a_volume_too_small_for_two_snapshots_takes_every_event(serve, volume):
    disk = volume(13)
    daemon = serve(COUNTED, volume=disk)
    for seed in range(90):
        daemon.post(for_each_model(seed))
    assert daemon.metrics().value("recalld_state_errors_total") == 0
    daemon.kill()
    assert (daemon.state_dir / "snapshot").stat().st_size > (13 << 20) / 2
    daemon.start()
    assert_each_model_has(daemon, 90)


@pytest.mark.parametrize("releases", [1, 2])
def test_a_kill_while_one_snapshot_takes_the_room_of_another_loses_nothing(faulty, volume, releases):
    daemon, faults = faulty(COUNTED, volume=volume(13))
    faults.set(releases_left=releases)
    rounds = 0
    with pytest.raises((OSError, http.client.HTTPException)):
        while rounds < 200:
            daemon.post(for_each_model(rounds))
            rounds += 1
    assert daemon.wait() == -signal.SIGKILL
    assert (daemon.state_dir / "snapshot.part").exists()
    daemon.start()
    assert_each_model_has(daemon, rounds)
    daemon.post(for_each_model(rounds))
    daemon.restart()
    assert_each_model_has(daemon, rounds + 1)


def test_a_state_that_outgrows_its_volume_says_what_it_needs_and_keeps_what_it_took(serve, volume):
    daemon = serve(COUNTED, volume=volume(4))
    rounds = next(seed for seed in range(200) if daemon.post_status(for_each_model(seed)) == 503)
    daemon.wait_for_log("enlarge the volume")
    daemon.restart()
    assert_each_model_has(daemon, rounds)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_it_starts_on_a_full_disk_and_goes_on_when_there_is_room(serve, volume, end):
    disk = volume(8)
    daemon = serve(ALL, volume=disk)
    daemon.post(binary(100))
    disk.fill()
    assert daemon.post_status(binary(100)) == 503
    getattr(daemon, end)()
    daemon.start()
    assert daemon.examples() == 100
    disk.free()
    wait_for(lambda: daemon.post_status(binary(100)) == 200)
    assert daemon.examples() == 200


def test_windows_age_while_the_disk_is_full(faulty, volume):
    disk = volume(8)
    daemon, faults = faulty(volume=disk)
    daemon.post(binary(100))
    disk.fill()
    faults.set(clock_offset_seconds=600)
    assert (daemon.examples("5m"), daemon.examples("1h")) == (0, 100)


def test_events_that_a_stop_cannot_save_are_counted_and_it_exits_1(serve, volume, push):
    disk = volume(8)
    daemon = serve(ALL, volume=disk)
    disk.fill()
    push(daemon.endpoint).send(json_lines(binary(500)))
    daemon.wait_until(lambda page: page.value("recalld_state_writable") == 0)
    daemon.process.terminate()
    assert daemon.wait() == 1
    assert "500 events that came by ZeroMQ are lost" in daemon.log


def test_a_reload_closes_no_input_while_the_disk_is_full(serve, volume):
    disk = volume(8)
    inputs = [{"zmq_pull": free_endpoint()} for _ in range(2)]
    daemon = serve({"inputs": inputs}, volume=disk)
    disk.fill()
    assert daemon.post_status(binary(10)) == 503
    daemon.configure({"inputs": inputs[:1]})
    reply = daemon.request("POST", "/-/reload")
    assert reply.status == 500 and b"closing an input" in reply.body


def test_a_stop_on_a_full_disk_skips_no_kafka_record(kafka, serve, volume):
    disk = volume(8)
    cluster = kafka(1, "events")
    daemon = serve(cluster.input("events"), volume=disk)
    cluster.produce("events", binary(1_000))
    daemon.wait_for_events(1_000)
    disk.fill()
    # Room for the last batch, and for none of the others.
    disk.free(256 << 10)
    for count in (5_000, 2_000, 3_000, 10):
        cluster.produce("events", binary(count))
        daemon.wait_until(lambda page: page.value("recalld_state_writable") == 0)
    daemon.wait_until(lambda page: page.value("recalld_kafka_lag_records") > 5_000)
    time.sleep(1)  # Nothing shows that the last batch has been read.
    daemon.stop()
    disk.free()
    daemon.start()
    daemon.wait_for_events(11_010)


def test_after_a_failed_sync_nothing_is_taken_until_a_new_snapshot_is_safe(faulty):
    daemon, faults = faulty(ALL)
    faults.set(syncs_fail=1)
    taken = []
    wait_for(lambda: daemon.post_status(binary(10)) == 503 or taken.append(10))
    assert daemon.metrics().value("recalld_state_writable") == 0
    # The kernel may have dropped what it could not write.
    [log] = daemon.state_dir.glob("log-*")
    os.truncate(log, 44)

    faults.set(syncs_fail=0)
    wait_for(lambda: daemon.post_status(binary(10)) == 200)
    daemon.kill()
    daemon.start()
    assert daemon.examples() == sum(taken) + 10


def test_a_stop_that_cannot_sync_exits_1(faulty):
    daemon, faults = faulty(ALL)
    faults.set(syncs_fail=1)
    daemon.post(binary(10))
    daemon.process.terminate()
    assert daemon.wait() == 1
    assert "may not be on the disk" in daemon.log
