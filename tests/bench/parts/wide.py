"""Many other workloads, each at two sizes. A rate that falls with size shows work that outgrows its input."""

from __future__ import annotations

import csv
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import load
import report
from harness import Bench, BenchError, measure
from inputs import NESTED_FIELDS, Shape, write_pairs
from parts.restart import kill_and_restore
from serve import Daemon, serve, total

_PAIRS_PER_PERIOD = 100
_PAIRS_PER_WINDOW = 30_000
_STEP_SECONDS = 5


def _push(bench: Bench, count: int, shape: Shape = Shape(), config: Mapping[str, Any] | None = None,
          producers: int = 1) -> load.Result:
    each = max(1, count // 2 // producers)
    files = [write_pairs(bench.folder, each, shape, first=each * producer) for producer in range(producers)]
    with serve(bench, config) as daemon:
        return load.push(bench, daemon, files, bad=shape.bad)


def _post(bench: Bench, count: int, lines_per_request: int) -> load.Result:
    with serve(bench) as daemon:
        return load.post(daemon, write_pairs(bench.folder, count // 2), lines_per_request)


def _subscribe(bench: Bench, count: int) -> load.Result:
    return load.publish(bench, write_pairs(bench.folder, count // 2))


def _kafka(bench: Bench, count: int) -> load.Result:
    events = write_pairs(bench.folder, count // 2)
    with load.kafka_topic(bench, events) as brokers:
        return load.consume(bench, brokers, events)


def _waiting(bench: Bench, count: int, full: bool) -> load.Result:
    # A full join has room for about a tenth of what it is sent.
    limit = f"{max(1, count * 5 >> 20)}MiB" if full else "4GiB"
    with serve(bench, {"limits": {"join_memory": limit}}) as daemon:
        result = load.fill(bench, daemon, count)
        waiting = total(daemon.metrics(), "recalld_join_waiting")
        if (waiting < count) != full and not bench.quick:
            raise BenchError(f"{waiting:,.0f} predictions of {count:,} are waiting in {limit}")
    return result


def _periods(bench: Bench, count: int) -> load.Result:
    events = write_pairs(bench.folder, count // 2)
    replay = measure(bench.recalld, "replay", events.path, "--every", _PAIRS_PER_PERIOD, "--format", "csv")
    examples = sum(float(period["window_examples"]) for period in csv.DictReader(replay.output.splitlines()))
    if examples != count // 2:
        raise BenchError(f"the periods hold {examples:,.0f} examples of {count // 2:,}")
    return load.Result(events.lines, events.size, replay.seconds)


def _timed_gets(daemon: Daemon, models: int, paths: Sequence[str]) -> load.Result:
    cpu, started = daemon.cpu_seconds(), time.perf_counter()
    size = sum(len(daemon.get(path)) for path in paths)
    return load.Result(models, size, time.perf_counter() - started, daemon.cpu_seconds() - cpu)


def _read(bench: Bench, models: int, paths: Sequence[str]) -> load.Result:
    events = write_pairs(bench.folder, models * 200, Shape(models=max(2, models)))
    with serve(bench) as daemon:
        load.push(bench, daemon, [events])
        return _timed_gets(daemon, models, paths)


def _full_windows(bench: Bench, models: int) -> load.Result:
    """Every step of the 5m window holds examples, and one has passed since the last scrape."""
    count, now = models * _PAIRS_PER_WINDOW, int(time.time() * 1000)
    events = write_pairs(bench.folder, count, Shape(models=models, period=(now - 300_000, now)))
    with serve(bench) as daemon:
        load.push(bench, daemon, [events])
        time.sleep(_STEP_SECONDS)
        daemon.metrics()
        time.sleep(_STEP_SECONDS)
        return _timed_gets(daemon, models, ["/metrics"])


class Workload(NamedTuple):
    title: str
    size: int  # The larger one, in events unless the title says otherwise. The smaller is a tenth of it.
    run: Callable[[Bench, int], load.Result]
    only_when_named: bool = False


def _shaped(title: str, size: int, shape: Shape = Shape(), **config: Any) -> Workload:
    return Workload(title, size, partial(_push, shape=shape, config=config))


WORKLOADS = {
    "plain": _shaped("The usual stream, to compare with", 2_000_000),
    "http-1": Workload("HTTP, 1 event per request", 5_000, partial(_post, lines_per_request=1)),
    "http-1000": Workload("HTTP, 1,000 events per request", 1_000_000, partial(_post, lines_per_request=1000)),
    "producers": Workload("100 producers", 2_000_000, partial(_push, producers=100)),
    "sub": Workload("ZeroMQ SUB", 2_000_000, _subscribe),
    "kafka-sizes": Workload("Kafka", 400_000, _kafka),
    "classes-10": _shaped("10 classes", 1_000_000, Shape(classes=10)),
    "classes-100": _shaped("100 classes", 100_000, Shape(classes=100)),
    "classes-1000": _shaped("1,000 classes", 10_000, Shape(classes=1000)),
    "models": _shaped("1,000 models", 1_000_000, Shape(models=1000)),
    "segments": _shaped("5 segments of 100 values", 1_000_000, Shape(segments=5)),
    "weights": _shaped("Weights", 2_000_000, Shape(weights=True)),
    "settle": _shaped("`settle` of 1 s", 4_000_000, defaults={"settle": "1s"}),
    "times": _shaped("ISO times, of a backlog", 1_000_000, Shape(times=True)),
    "nested": _shaped("Mapped and nested fields", 2_000_000, Shape(nested=True), fields=NESTED_FIELDS),
    "long-lines": _shaped("2 KB predictions, mostly ignored", 200_000, Shape(ignored_features=100)),
    "bad-lines": _shaped("Only bad lines", 1_000_000, Shape(bad=True)),
    "full-join": Workload("A full join", 2_000_000, partial(_waiting, full=True)),
    "waiting-40m": Workload("Predictions that all wait", 40_000_000, partial(_waiting, full=False), True),
    "periods": Workload(f"`replay --every {_PAIRS_PER_PERIOD}`", 1_000_000, _periods),
    "api": Workload("The whole API (in models)", 1000, partial(_read, paths=["/api/v1/models"])),
    "page": Workload("What the status page loads (in models)", 1000,
                     partial(_read, paths=["/", "/api/v1/models?brief=1", "/api/v1/models?model=m0000"])),
    "full-windows": Workload("A scrape of busy models' full windows (in models)", 100, _full_windows),
    "restart-sizes": Workload("Restart", 2_000_000, lambda bench, count: kill_and_restore(bench, count).restore),
}


def run_named(bench: Bench, names: Sequence[str]) -> None:
    report.table("Other workloads", "Name", "Work", "Events", "Seconds", "Events/s", "MB/s", "Daemon CPU per event")
    failures = []
    for name in names:
        workload = WORKLOADS[name]
        for size in (workload.size // 10, workload.size):
            try:
                with bench.scratch() as scratch:
                    result = workload.run(scratch, bench.size(size))
            except BenchError as error:
                failures.append(f"{name}: {error}")
                report.row(name, workload.title, report.number(bench.size(size)), "**failed**", "", "", "")
                break
            cpu = report.number(result.cpu_seconds / result.events * 1e9, " ns") if result.cpu_seconds else ""
            report.row(name, workload.title, report.number(bench.size(size)), report.number(result.seconds),
                       report.rate(result.rate), report.number(result.size / result.seconds / 1e6), cpu)
    if failures:
        raise BenchError("\n".join(failures))


def run(bench: Bench) -> None:
    run_named(bench, [name for name, workload in WORKLOADS.items() if not workload.only_when_named])
