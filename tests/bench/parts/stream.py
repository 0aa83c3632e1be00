"""ZeroMQ over TCP, beside the bare receive loop and a River monitor."""

import sys
import time

import load
import report
from harness import HERE, Bench, child, finish, free_endpoint, read_line
from inputs import Events, write_pairs
from serve import serve


def _peer(bench: Bench, command: list[object], events: Events, lines_per_frame: int) -> load.Result:
    endpoint = free_endpoint()
    with child(*command, endpoint, events.lines) as receiver:
        read_line(receiver)
        with load.pushers(bench, endpoint, [events], lines_per_frame) as senders:
            started = time.perf_counter()
            load.release(senders)
            assert receiver.stdout
            receiver.stdout.readline()  # A last word, or the end of its output.
            seconds = time.perf_counter() - started
        finish(receiver)
    return load.Result(events.lines, events.size, seconds)


def _daemon(bench: Bench, events: Events, lines_per_frame: int, state: bool) -> load.Result:
    with bench.scratch() as scratch, serve(scratch, state=state) as daemon:
        return load.push(scratch, daemon, [events], lines_per_frame)


def _row(name: str, lines_per_frame: int, result: load.Result) -> float:
    report.row(name, str(lines_per_frame), report.number(result.events), report.rate(result.rate))
    return result.rate


def run(bench: Bench) -> None:
    events = write_pairs(bench.folder, bench.size(2_000_000))
    report.table(f"ZeroMQ: UUID ids, {events.lines // 8:,} waiting",
                 "Receiver", "Lines per frame", "Events", "Events/s")
    bare, on, off = {}, {}, {}
    batched = load.LINES_PER_FRAME
    for lines in (batched, 1):
        bare[lines] = _row("Bare receive loop", lines, _peer(bench, [bench.load, "receive"], events, lines))
        on[lines] = _row("recalld", lines, _daemon(bench, events, lines, state=True))
        off[lines] = _row("recalld --no-state", lines, _daemon(bench, events, lines, state=False))
    few = write_pairs(bench.folder, bench.size(150_000))
    river = _row(f"River monitor, {few.lines // 8:,} waiting", batched,
                 _peer(bench, [sys.executable, HERE / "peers" / "river_monitor.py"], few, batched))
    report.targets()
    report.at_least("Batched, against River", on[batched] / river, 30)
    report.at_least("Batched, against the bare loop", on[batched] / bare[batched], 1 / 3)
    report.at_least("One per frame, against the bare loop", on[1] / bare[1], 0.5)
    report.at_least("Batched, state on against off", on[batched] / off[batched], 0.8)
