"""Power cuts, which a start mends, and other damage, which `state repair` does."""

import os
import shutil

import pytest

from harness import ALL
from streams import apart, binary

MODELS = ("a", "b", "c")


def last_log(daemon):
    return max(daemon.state_dir.glob("log-*"))


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def counts(daemon):
    return {labels["model"]: value for labels, value in daemon.metrics().select("classifier_window_examples")}


@pytest.fixture
def stopped(daemon):
    """Each model has 1,000 examples and 100 waiting predictions in the snapshot, and 10 times 100 in the log."""
    for model in MODELS:
        daemon.post(binary(1_000, model=model) + apart(binary(100, model=model))[0])
    daemon.restart()
    for _ in range(10):
        daemon.post([example for model in MODELS for example in binary(100, model=model)])
    daemon.kill()
    return daemon


@pytest.fixture
def repair(recalld):
    def run(daemon, *flags):
        status, log = daemon.fail_to_start()
        assert status == 1 and f"recalld state repair {daemon.state_dir}" in log
        result = recalld("state", "repair", daemon.state_dir, *flags)
        assert result.returncode == 0, result.stderr
        daemon.start()
        return result.stdout

    return run


def test_a_log_that_a_power_cut_left_ending_in_zeros_opens(stopped, tmp_path):
    shutil.copytree(stopped.state_dir, tmp_path / "whole")
    size = last_log(stopped).stat().st_size
    for boundary in [*range(0, size, 3 * 4096), size // 512 * 512]:
        shutil.rmtree(stopped.state_dir)
        shutil.copytree(tmp_path / "whole", stopped.state_dir)
        overwrite(last_log(stopped), boundary, bytes(size - boundary))
        stopped.start()
        stopped.post(binary(1, model="a"))
        stopped.kill()
        stopped.start()
        # The ten batches are of one size, and little else is in the log.
        assert counts(stopped)["a"] == 1_001 + 100 * min(10 * boundary // size, 9)
        stopped.kill()


def test_repair_keeps_the_commands_on_both_sides_of_a_damaged_one(stopped, repair):
    log = last_log(stopped)
    overwrite(log, log.stat().st_size // 4, b"\xff" * 8)
    damaged = log.read_bytes()
    account = repair(stopped)
    assert counts(stopped) == dict.fromkeys(MODELS, 1_900)
    assert f"{log.name}: " in account and "at most 30" in account
    assert [path.read_bytes() for path in stopped.state_dir.glob("damaged-*/*")] == [damaged]


def test_repair_keeps_the_models_on_both_sides_of_a_damaged_one(stopped, repair):
    snapshot = stopped.state_dir / "snapshot"
    overwrite(snapshot, snapshot.stat().st_size // 2, bytes(4096))
    account = repair(stopped)
    assert counts(stopped) == {"a": 2_000, "b": 1_000, "c": 2_000}
    assert '1 of its 3 models' in account and 'after "a" and before "c"' in account


@pytest.mark.parametrize("offset", [0, 9, 20, 60])
def test_damage_to_the_start_of_a_snapshot_costs_nothing(stopped, repair, offset):
    overwrite(stopped.state_dir / "snapshot", offset, b"\xa5\x5a")
    assert "Nothing was lost" in repair(stopped)
    stopped.post(apart(binary(100, model="c"))[1])
    assert counts(stopped) == {"a": 2_000, "b": 2_000, "c": 2_100}


def test_without_a_snapshot_the_logs_are_kept(stopped, repair):
    (stopped.state_dir / "snapshot").unlink()
    assert "snapshot: missing" in repair(stopped)
    assert counts(stopped) == dict.fromkeys(MODELS, 1_000)


def test_with_no_settings_left_the_logs_are_read_under_the_config(stopped, repair):
    for name in ("snapshot", "spare-head"):
        (stopped.state_dir / name).unlink()
    assert "no outcome will meet" in repair(stopped, "--config", stopped.config_file)
    assert counts(stopped) == dict.fromkeys(MODELS, 1_000)


def test_an_emptied_log_is_said_to_be_lost(stopped, repair):
    os.truncate(last_log(stopped), 0)
    assert "all of it, with any events that arrived after" in repair(stopped)


def test_without_its_log_the_snapshot_is_kept(stopped, repair):
    log = last_log(stopped)
    log.unlink()
    assert f"{log.name}: missing" in repair(stopped)
    assert counts(stopped) == dict.fromkeys(MODELS, 1_000)


def test_repair_leaves_alone_what_is_whole_in_use_newer_or_no_state(stopped, recalld, serve, tmp_path):
    def files():
        return {path: path.read_bytes() for path in stopped.state_dir.iterdir()}

    before = files()
    assert "Nothing needed repair" in recalld("state", "repair", stopped.state_dir).stdout
    assert files() == before
    for path in before:
        overwrite(path, 8, b"\x63")
    before = files()
    for folder, cause in [(stopped.state_dir, "format 99"), (serve(ALL).state_dir, "in use"),
                          (tmp_path, "holds no state"), (tmp_path / "absent", "not a folder")]:
        result = recalld("state", "repair", folder)
        assert result.returncode == 1 and cause in result.stderr
    assert files() == before and not os.listdir(tmp_path)
