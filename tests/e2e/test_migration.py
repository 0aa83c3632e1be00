"""State of format 1, as tests/fixtures/write_rich_state.py had version 0.1.0 write it."""

import gzip
import json
import shutil

import pytest

from faults import Faults
from harness import ROOT
from scrape import Metrics

FIXTURE = ROOT / "tests/fixtures/state-format-1-rich"
RECORD = json.loads(gzip.decompress((FIXTURE / "record.json.gz").read_bytes()))
KEPT = ("classifier_", "recalld_events_total", "recalld_join_results", "recalld_join_waiting", "recalld_rejected",
        "recalld_lost")


@pytest.fixture
def old(serve):
    daemon = serve(RECORD["config"], start=False)
    shutil.copytree(FIXTURE / "state", daemon.state_dir)
    shutil.copy(FIXTURE / "reference.csv", daemon.config_file.parent)
    return daemon


def kept(metrics, unless=lambda name, labels: False):
    return {key: value for key, value in metrics.samples.items()
            if key[0].startswith(KEPT) and not unless(key[0], dict(key[1]))}


def formats(daemon):
    return {path.read_bytes()[8] for path in daemon.state_dir.iterdir() if path.name.startswith(("snapshot", "log-"))}


def test_it_opens_whole_and_goes_on_as_it_would_have(old):
    old.start()
    assert formats(old) == {2}
    for _ in range(2):
        assert kept(old.metrics()) == pytest.approx(kept(Metrics(RECORD["before"])), abs=1e-9)
        old.kill()
        old.start()

    def differs_by_rule(name, labels):
        """With a default, a correction now stays in its place in a count window."""
        return labels.get("model") == "late" and labels.get("window") == "20"

    old.post(RECORD["later"])
    expected = kept(Metrics(RECORD["after"]), differs_by_rule)
    assert kept(old.metrics(), differs_by_rule) == pytest.approx(expected, abs=1e-9)


def test_the_old_files_stay_until_the_new_ones_are_safe(old):
    files = {path.name: path.read_bytes() for path in old.state_dir.iterdir()}
    faults = Faults(old)
    faults.set(syncs_fail=1)
    status, log = old.fail_to_start()
    assert status != 0 and "format 1" in log
    assert {name: (old.state_dir / name).read_bytes() for name in files} == files
    faults.set(syncs_fail=0)
    old.start()
    assert kept(old.metrics()) == pytest.approx(kept(Metrics(RECORD["before"])), abs=1e-9)
