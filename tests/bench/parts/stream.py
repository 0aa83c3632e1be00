"""ZeroMQ over TCP, beside the bare receive loop and a River monitor."""

import sys
import time
from functools import partial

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


def run(bench: Bench) -> None:
    events, few = (write_pairs(bench.folder, bench.size(count)) for count in (2_000_000, 150_000))
    batched = load.LINES_PER_FRAME
    bare_loop: list[object] = [bench.load, "receive"]
    results = load.medians({
        "Bare receive loop": partial(_peer, bench, bare_loop, events, batched),
        "recalld": partial(_daemon, bench, events, batched, state=True),
        "recalld --no-state": partial(_daemon, bench, events, batched, state=False),
        "River monitor": partial(_peer, bench, [sys.executable, HERE / "peers" / "river_monitor.py"], few, batched),
        "Bare receive loop, one per frame": partial(_peer, bench, bare_loop, events, 1),
        "recalld, one per frame": partial(_daemon, bench, events, 1, state=True)})
    report.table(f"ZeroMQ: UUID ids, {batched} lines per frame", "Receiver", "Events", "Events/s")
    for name, result in results.items():
        report.row(name, report.number(result.events), report.rate(result.rate))
    bare, ours, stateless, river, bare_singly, ours_singly = (result.rate for result in results.values())
    report.targets()
    report.at_least("Batched, against River", ours / river, 30)
    report.at_least("Batched, against the bare loop", ours / bare, 1 / 3)
    report.at_least("One per frame, against the bare loop", ours_singly / bare_singly, 0.5)
    report.at_least("Batched, state on against off", ours / stateless, 0.8)
