"""Recovery after kill -9, and the longest stall while the state was being built."""

from typing import NamedTuple

import load
import report
from harness import Bench, BenchError
from serve import check_counted, serve, total


class Restart(NamedTuple):
    restore: load.Result
    longest_stall: float


def kill_and_restore(bench: Bench, count: int) -> Restart:
    with serve(bench) as daemon:
        probe = load.Probe(daemon)
        load.fill(bench, daemon, count, probe)
        state_bytes = total(daemon.metrics(), "recalld_state_bytes")
    with serve(bench) as daemon:
        restore = load.Result(count, state_bytes, daemon.startup_seconds, daemon.cpu_seconds())
        metrics = daemon.metrics()
        check_counted(metrics, count + probe.count)
        if (waiting := total(metrics, "recalld_join_waiting")) != count:
            raise BenchError(f"{waiting:,.0f} predictions of {count:,} were restored")
    return Restart(restore, probe.longest)


def run(bench: Bench) -> None:
    restore, stall = kill_and_restore(bench, bench.size(10_000_000))
    report.table("Restart after kill -9", "Waiting predictions", "State on disk", "Restored per second")
    report.row(report.number(restore.events), report.megabytes(restore.size), report.rate(restore.rate))
    report.targets()
    report.at_most("From start to ready", restore.seconds, 3, " s")
    report.at_most("Longest POST during ingest at full speed", stall * 1e3, 50, " ms")
