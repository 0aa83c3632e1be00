"""A command that the engine fails on is set aside, and all else goes on."""

import http.client
import shutil
import signal

import pytest

from faults import EXCEPTION, POISONED
from harness import ALL
from oracle import Truth
from streams import apart, binary

SET_ASIDE = "recalld_state_set_aside_commands"


def assert_only_the_poison_is_missing(daemon, examples, files=1):
    metrics = daemon.metrics()
    assert [model["name"] for model in daemon.models()] == ["default"]
    Truth(examples).check(metrics)
    assert metrics.value(SET_ASIDE) == len(list(daemon.state_dir.glob("set-aside/*"))) == files


@pytest.mark.parametrize("death", [signal.SIGABRT, signal.SIGSEGV, signal.SIGKILL])
def test_the_start_after_a_deadly_command_goes_on_without_it(faulty, death):
    daemon, faults = faulty(ALL)
    faults.set(poison=death)
    examples = binary(1_000)
    predictions, outcomes = apart(examples)
    daemon.post(predictions)
    assert daemon.metrics().value(SET_ASIDE) == 0
    with pytest.raises((OSError, http.client.HTTPException)):
        daemon.post([POISONED])
    assert daemon.wait() == -death

    daemon.start()
    [file] = daemon.state_dir.glob("set-aside/*")
    daemon.wait_for_log(f"It is kept in {file}")
    assert f"signal {death.value}" in daemon.log
    daemon.post(outcomes)
    daemon.kill()
    daemon.start()
    assert_only_the_poison_is_missing(daemon, examples)

    daemon.restart()
    shutil.rmtree(file.parent)
    assert_only_the_poison_is_missing(daemon, examples, files=0)


def test_a_command_that_throws_does_not_stop_the_daemon(faulty):
    daemon, faults = faulty(ALL)
    faults.set(poison=EXCEPTION)
    examples = binary(1_000)
    predictions, outcomes = apart(examples)
    daemon.post(predictions)
    # The example before the poisoned one has been counted by the time it throws.
    assert daemon.post_status([{"score": 0.1, "actual": 1}, POISONED]) == 500
    daemon.post(outcomes)
    assert_only_the_poison_is_missing(daemon, examples)
    daemon.wait_for_log('"std::bad_alloc". This is a fault in recalld. Its events, 2 from "http", are not counted')


@pytest.mark.parametrize("poison, failed_starts", [(EXCEPTION, 0), (signal.SIGABRT, 2)])
def test_commands_in_the_middle_of_the_log_can_turn_deadly(faulty, poison, failed_starts):
    daemon, faults = faulty(ALL)
    examples = binary(900)
    for events in (examples[:300], [POISONED], examples[300:600], [POISONED], examples[600:]):
        daemon.post(events)
    daemon.kill()
    faults.set(poison=poison)
    for _ in range(failed_starts):
        assert daemon.fail_to_start()[0] == -poison
    daemon.start()
    assert_only_the_poison_is_missing(daemon, examples, files=2)


def test_records_that_were_set_aside_are_not_read_from_kafka_again(kafka, faulty):
    cluster = kafka(1, "events")
    daemon, faults = faulty(cluster.input("events"))
    faults.set(poison=signal.SIGABRT)
    cluster.produce("events", [POISONED])
    assert daemon.wait() == -signal.SIGABRT
    examples = binary(100)
    cluster.produce("events", examples)
    daemon.start()
    daemon.wait_for_events(100)
    assert_only_the_poison_is_missing(daemon, examples)


def test_with_no_state_to_go_back_to_it_exits_1(faulty):
    daemon, faults = faulty(ALL, flags=["--no-state"])
    faults.set(poison=EXCEPTION)
    with pytest.raises((OSError, http.client.HTTPException)):
        daemon.post([POISONED])
    assert daemon.wait() == 1
    assert "no saved state" in daemon.log
