import http.client
import itertools
import os
import random
import resource
import threading
import time

import pytest
from pytest import approx

from harness import ALL, json_lines, wait_for
from oracle import Truth
from streams import apart, binary, shuffled, weighted

KILLS = int(os.environ.get("RECALLD_KILLS", 10))
FREQUENT_SNAPSHOTS = "defaults: {windows: [all, 1h, 1000]}\nlimits: {log_size: 64KiB}\n"

# Series that depend neither on the time of arrival nor on how often a line was sent.
LASTING = {"recalld_join_waiting"} | {f"classifier_{name}" for name in (
    "window_examples", "confusion", "log_loss", "brier_score", "roc_auc", "segment_confusion", "segment_log_loss",
    "predictions_total", "examples_total", "retractions_total")}


def lasting(daemon):
    return {key: value for key, value in daemon.metrics().samples.items() if key[0] in LASTING}


def batch(number):
    """New predictions, most outcomes of the previous batch, and corrections to the one before that.

    No id appears twice in a batch, so one whose answer was lost can be sent again."""
    def events(n):
        return apart(weighted(binary(200, seed=n, segments={"shop": f"shop-{n % 5}"}), seed=n), prefix=n)

    corrections = [{**outcome, "actual": 1 - outcome["actual"]} for outcome in events(number)[1][:10]]
    return shuffled(events(number + 2)[0] + events(number + 1)[1][:180] + corrections, seed=number)


def state_files(daemon):
    return {path: path.read_bytes() for pattern in ("snapshot", "log-*") for path in daemon.state_dir.glob(pattern)}


def post_until_snapshot(daemon):
    numbers = itertools.count()
    wait_for(lambda: daemon.post(batch(next(numbers))) and (daemon.state_dir / "snapshot").exists())


def assert_damage_is_named_and_kept(daemon, path, damaged):
    path.write_bytes(damaged)
    before = state_files(daemon)
    status, log = daemon.fail_to_start()
    assert status == 1
    assert str(path) in log
    assert state_files(daemon) == before


def flips(content, end):
    """Copies of `content`, each with one bit flipped: in the header, and at random places before `end`."""
    rng = random.Random(1)
    for offset in [0, 9, *rng.sample(range(end), 10)]:
        damaged = bytearray(content)
        damaged[offset] ^= 1 << rng.randrange(8)
        yield damaged


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_waiting_prediction_meets_its_outcome_after_a_restart(daemon, end):
    examples = binary(1_000)
    predictions, outcomes = apart(examples)
    daemon.post(predictions + outcomes[:400])
    getattr(daemon, end)()
    daemon.start()
    daemon.post(outcomes[400:])
    Truth(examples).check(daemon.wait_for_events(2_000))


def test_what_a_scrape_showed_survives_a_kill(daemon, push):
    push(daemon.endpoint).send(json_lines(binary(1_000)))
    daemon.wait_for_events(1_000)
    daemon.kill()
    daemon.start()
    assert daemon.metrics().figure("window_examples") == 1_000


def test_kills_at_random_moments_change_no_figure(serve):
    # Histograms merge when a step ends, which moves AUC's last digits. A window this long has no step end in the test.
    config = FREQUENT_SNAPSHOTS.replace("1h", "900d")
    rng = random.Random(1)
    daemon = serve(config)
    answered = 0
    for _ in range(KILLS):
        killer = threading.Timer(rng.uniform(0, 0.2), daemon.process.kill)
        killer.start()
        with pytest.raises((OSError, http.client.HTTPException)):
            while True:
                assert daemon.post(batch(answered))["rejected"] == 0
                answered += 1
        killer.join()
        daemon.kill()
        if rng.random() < 0.3:
            daemon.launch()
            time.sleep(rng.uniform(0, 0.05))  # Picks a moment during recovery.
            daemon.kill()
        daemon.start()
    daemon.post(batch(answered))

    undisturbed = serve(config, flags=["--no-state"])
    for number in range(answered + 1):
        undisturbed.post(batch(number))
    assert lasting(daemon) == approx(lasting(undisturbed), rel=1e-12)


@pytest.mark.parametrize("cut", [1, 7, 100])
def test_a_torn_tail_is_repaired(daemon, cut):
    daemon.post(binary(500))
    daemon.post(binary(100))
    daemon.kill()
    log = max(daemon.state_dir.glob("log-*"))
    os.truncate(log, log.stat().st_size - cut)
    daemon.start()
    kept = daemon.metrics().figure("window_examples")
    assert 500 <= kept <= 600

    daemon.post(binary(10))
    daemon.kill()
    daemon.start()
    assert daemon.metrics().figure("window_examples") == kept + 10


def test_damage_inside_a_log_is_not_taken_for_a_torn_tail(daemon):
    for number in range(10):
        daemon.post(batch(number))
    daemon.kill()
    log = max(daemon.state_dir.glob("log-*"))
    content = log.read_bytes()
    for damaged in flips(content, len(content) // 2):
        assert_damage_is_named_and_kept(daemon, log, damaged)


def test_a_damaged_snapshot_is_named_and_can_be_put_back(serve):
    daemon = serve(FREQUENT_SNAPSHOTS)
    post_until_snapshot(daemon)
    expected = lasting(daemon)
    daemon.stop()
    snapshot = daemon.state_dir / "snapshot"
    content = snapshot.read_bytes()
    for damaged in [*flips(content, len(content)), content[:-1], content[:len(content) // 2], b""]:
        assert_damage_is_named_and_kept(daemon, snapshot, damaged)
    snapshot.write_bytes(content)
    daemon.start()
    assert lasting(daemon) == expected


def test_a_second_daemon_on_the_same_state_exits_1(daemon, serve):
    second = serve(ALL, start=False)
    second.args[second.args.index("--state-dir") + 1] = str(daemon.state_dir)
    status, log = second.fail_to_start()
    assert status == 1
    assert str(daemon.state_dir) in log
    assert daemon.post(binary(1))["accepted"] == 1


def test_only_its_user_can_read_the_state(serve):
    daemon = serve(FREQUENT_SNAPSHOTS)
    post_until_snapshot(daemon)
    daemon.stop()
    assert [path for path in [daemon.state_dir, *daemon.state_dir.iterdir()] if path.stat().st_mode & 0o077] == []


def test_a_full_disk_gives_503_and_heals(daemon):
    def post():
        return daemon.request("POST", "/api/v1/events", json_lines(binary(100))).status

    assert post() == 200
    # Leaves room for part of a record, as a real disk may.
    room = max(daemon.state_dir.glob("log-*")).stat().st_size + 10
    roomy = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (room, roomy[1]))
    assert post() == 503
    metrics = daemon.metrics()
    assert metrics.value("recalld_state_writable") == 0
    assert metrics.value("recalld_state_errors_total") > 0
    assert metrics.figure("window_examples") == 100

    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, roomy)
    wait_for(lambda: post() == 200)
    assert daemon.metrics().value("recalld_state_writable") == 1
    daemon.kill()
    daemon.start()
    assert daemon.metrics().figure("window_examples") == 200
