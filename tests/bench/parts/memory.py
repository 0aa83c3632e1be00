"""What the daemon takes when idle, and for each prediction that waits."""

import time

import load
import report
from harness import Bench
from serve import serve, total


def run(bench: Bench) -> None:
    count, idle_seconds = bench.size(2_000_000), bench.size(4)
    with serve(bench) as daemon:
        cpu = daemon.cpu_seconds()
        time.sleep(idle_seconds)
        idle_cpu, idle = (daemon.cpu_seconds() - cpu) / idle_seconds, daemon.resident_bytes()
        load.fill(bench, daemon, count)
        time.sleep(1)  # Buffers of the burst are not the cost of waiting.
        full, join = daemon.resident_bytes(), total(daemon.metrics(), "recalld_join_memory_bytes")
    report.table(f"Memory with {count:,} predictions waiting", "Memory", "In all", "Per prediction")
    report.row("Resident, above idle", report.megabytes(full - idle), report.number((full - idle) / count, " B"))
    report.row("The join's own count", report.megabytes(join), report.number(join / count, " B"))
    report.targets()
    report.at_most("Resident, per waiting prediction", (full - idle) / count, 48, " B")
    report.at_most("Resident, idle", idle / 1e6, 32, " MB")
    report.at_most("CPU, idle", idle_cpu * 100, 1, "%")
