"""Feeds the daemon ever new ids, versions and segment values. Fails unless its memory and disk use level off."""

from __future__ import annotations

import argparse
import contextlib
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import report
from harness import Bench, BenchError
from inputs import Shape
from serve import Daemon, check_counted, serve

CONFIG = {"defaults": {"wait": "10s", "windows": ["10s", "30s", 1000]}, "limits": {"version_idle": "10s"}}
_PREDICTIONS_PER_SECOND = 20_000
_SECONDS_PER_VERSION = 5
_LABEL_DELAY = 3
_INTERVALS = 12
# Allocators and the moment of a snapshot move the peaks a little, even when nothing grows.
_TOLERANCE = 1.1
_SLACK_BYTES = 2 << 20


class Usage(NamedTuple):
    resident: int
    disk: int


def _peak(samples: list[Usage]) -> Usage:
    return Usage(max(sample.resident for sample in samples), max(sample.disk for sample in samples))


def _disk_bytes(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):  # Replaced by a snapshot meanwhile.
            size += path.stat().st_size
    return size


def _events(second: int) -> bytes:
    """Of every ten ids, one gets no outcome and one no prediction, so that both sides expire."""
    shape = Shape(models=4, version=f"v{second // _SECONDS_PER_VERSION}", segments=2, first_segment_value=10 * second)
    index = np.arange(_PREDICTIONS_PER_SECOND) + (second + _LABEL_DELAY) * _PREDICTIONS_PER_SECOND
    earlier = index - _LABEL_DELAY * _PREDICTIONS_PER_SECOND
    return bytes(shape.predictions(index[index % 10 != 0])) + bytes(shape.outcomes(earlier[earlier % 10 != 1]))


def _soak(daemon: Daemon, seconds: int) -> list[Usage]:
    report.table("Soak: the peaks of each interval", "Seconds", "Events", "Resident", "Disk")
    samples: list[Usage] = []
    sent, started, interval = 0, time.monotonic(), max(1, seconds // _INTERVALS)
    for second in range(1, seconds + 1):
        events = _events(second)
        with daemon.client() as client:
            client.post(events)
        sent += events.count(b"\n")
        if second % 5 == 0:  # Scrapes allocate too.
            check_counted(daemon.metrics(), sent)
        samples.append(Usage(daemon.resident_bytes(), _disk_bytes(daemon.state)))
        if second % interval == 0:
            report.row(str(second), report.number(sent), *map(report.megabytes, _peak(samples[-interval:])))
        time.sleep(max(0, started + second - time.monotonic()))
    check_counted(daemon.metrics(), sent)
    return samples


def _check_level(samples: list[Usage]) -> None:
    """Compares peaks, since the log grows and shrinks with each snapshot. The first third is for warming up."""
    third = len(samples) // 3
    for name, middle, last in zip(Usage._fields, _peak(samples[third:-third]), _peak(samples[-third:])):
        if last > middle * _TOLERANCE + _SLACK_BYTES:
            raise BenchError(f"{name} bytes rose from {report.megabytes(middle)} in the middle third "
                             f"to {report.megabytes(last)} in the last")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the folder that holds recalld")
    parser.add_argument("--minutes", type=float, default=20)
    arguments = parser.parse_args()
    seconds = max(3, round(arguments.minutes * 60))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        with (tempfile.TemporaryDirectory(prefix="recalld-soak-") as folder,
              serve(Bench(arguments.build.resolve(), Path(folder)), CONFIG, lifetime=2 * seconds + 60) as daemon):
            _check_level(_soak(daemon, seconds))
    except BenchError as error:
        print(f"\nFAILED: {error}", file=sys.stderr)
        return 1
    print("\nMemory and disk levelled off.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
