"""Measures recalld beside its peers, and prints Markdown tables. Fails unless every event sent was counted."""

from __future__ import annotations

import argparse
import os
import platform
import re
import signal
import sys
import tempfile
from pathlib import Path

from harness import Bench, BenchError
from parts import kafka, memory, producer, replay, restart, scrape, stream, wide

PARTS = {"stream": stream.run, "replay": replay.run, "scrape": scrape.run, "memory": memory.run,
         "restart": restart.run, "producer": producer.run, "kafka": kafka.run, "wide": wide.run}


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Workloads of wide: " + ", ".join(wide.WORKLOADS))
    parser.add_argument("--build", type=Path, required=True, help="the folder that holds recalld and recalld_load")
    parser.add_argument("--quick", action="store_true", help="a twentieth of the sizes, to check that all of it runs")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PARTS) + ", or a workload of wide")
    arguments = parser.parse_args()
    names = arguments.names or list(PARTS)
    for name in names:
        if name not in PARTS and name not in wide.WORKLOADS:
            parser.error(f"{name} is none of " + ", ".join([*PARTS, *wide.WORKLOADS]))
    workloads = [name for name in names if name not in PARTS]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that children are stopped and inputs removed.

    print(f"On {hardware()}, shared with the sender." + " Quick run: the targets do not apply." * arguments.quick)
    steps = [PARTS[name] for name in names if name in PARTS]
    if workloads:
        steps.append(lambda bench: wide.run_named(bench, workloads))
    status = 0
    for step in steps:
        with tempfile.TemporaryDirectory(prefix="recalld-bench-") as folder:
            try:
                step(Bench(arguments.build.resolve(), Path(folder), arguments.quick))
            except BenchError as error:
                print(f"\nFAILED: {error}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
