"""`recalld replay` beside DuckDB doing the same read, join and AUC."""

import sys

import report
from harness import HERE, Bench, BenchError, measure
from inputs import Shape, write_pairs
from serve import check_counted, total


def run(bench: Bench) -> None:
    count = bench.size(2_000_000)
    report.table(f"Replay of {2 * count:,} events", "Format", "Program", "Seconds", "Events/s", "Peak memory", "AUC")
    ratios = []
    for name, shape in (("JSON Lines", Shape()), ("CSV", Shape(csv=True))):
        events = write_pairs(bench.folder, count, shape)
        ours = measure(bench.recalld, "replay", events.path, "--format", "prometheus")
        check_counted(ours.output, events.lines)
        auc = total(ours.output, "classifier_roc_auc")
        peer = measure(sys.executable, HERE / "peers" / "duckdb_replay.py", events.path)
        # The query's own time, so that starting Python is not held against DuckDB.
        joined, exact_auc, peer_seconds = map(float, peer.output.split())
        if joined != count or abs(auc - exact_auc) > 1e-4:
            raise BenchError(f"{name}: recalld's AUC is {auc}, and DuckDB's {exact_auc} over {joined:,.0f} pairs")
        for program, seconds, peak, value in (("recalld", ours.seconds, ours.peak_bytes, auc),
                                              ("DuckDB", peer_seconds, peer.peak_bytes, exact_auc)):
            report.row(name, program, report.number(seconds), report.rate(events.lines / seconds),
                       report.megabytes(peak), f"{value:.6f}")
        ratios.append((name, peer_seconds / ours.seconds, ours.peak_bytes / peer.peak_bytes))
        events.path.unlink()
    report.targets()
    for name, speed, memory in ratios:
        report.at_least(f"{name}: speed, against DuckDB", speed, 2)
        report.at_most(f"{name}: memory, against DuckDB", memory, 1 / 3)
