"""A scrape after every model has had new examples, beside prometheus_client serializing the same samples."""

import re
import statistics
import time

import prometheus_client

import load
import report
from harness import Bench
from inputs import Shape, pairs
from serve import Daemon, check_counted, serve

_ROUNDS = 3
_PAIRS_PER_MODEL = 300


def _samples(metrics: str) -> dict[str, str]:
    return dict(re.findall(r"^([^#\n].*) (\S+)$", metrics, re.MULTILINE))


class _Feed:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self.pairs = 0

    def send(self, models: int) -> None:
        count = models * _PAIRS_PER_MODEL
        with self._daemon.client() as client:
            for body in pairs(Shape(models=models), self.pairs, count, count):
                client.post(body)
        self.pairs += count


def _peer_seconds(samples: dict[str, str]) -> float:
    registry = prometheus_client.CollectorRegistry()
    gauges: dict[tuple[str, ...], prometheus_client.Gauge] = {}
    for series, value in samples.items():
        name, labels = series.partition("{")[0], dict(re.findall(r'(\w+)="([^"]*)"', series))
        key = (name, *labels)
        if key not in gauges:
            gauges[key] = prometheus_client.Gauge(f"{name}_{len(gauges)}", "", list(labels), registry=registry)
        (gauges[key].labels(**labels) if labels else gauges[key]).set(float(value))
    times = []
    for _ in range(_ROUNDS):
        started = time.perf_counter()
        prometheus_client.generate_latest(registry)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def run(bench: Bench) -> None:
    with serve(bench) as daemon:
        feed, probe = _Feed(daemon), load.Probe(daemon)
        feed.send(2)
        per_model = sum('model="m0000"' in series for series in _samples(daemon.metrics()))
        models = max(2, -(-bench.size(100_000) // per_model))
        feed.send(models)
        after = _samples(daemon.metrics())
        times = []
        for _ in range(_ROUNDS):
            feed.send(models)
            started = time.perf_counter()
            body = daemon.get("/metrics")
            times.append(time.perf_counter() - started)
            before, after = after, _samples(body.decode())
        feed.send(models)
        with probe.running():
            daemon.get("/metrics")
        check_counted(daemon.metrics(), 2 * feed.pairs + probe.count)
    changed = sum(before.get(series) != value for series, value in after.items()) / len(after)
    ours, peer = statistics.median(times), _peer_seconds(after)
    report.table(f"Scrape of {len(after):,} samples: {models} models, {changed:.0%} of values changed", "Work", "Time")
    report.row("recalld: compute, serialize and send", report.number(ours * 1e3, " ms"))
    report.row("prometheus_client: serialize", report.number(peer * 1e3, " ms"))
    report.targets()
    report.at_least("Speed, against prometheus_client", peer / ours, 4)
    report.at_most("Longest POST during a scrape", probe.longest * 1e3, 50, " ms")
