"""The ways to get events into the daemon, each timed until the last event was counted."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from harness import Bench, Process, child, finish, free_endpoint, measure, read_line
from inputs import Events, write_predictions
from serve import Daemon, check_counted, serve

LINES_PER_FRAME = 256
TOPIC = "events"
_ROUNDS = 5
_FILL_PART = 2_000_000  # The sender holds its whole file in memory.
_PARTITION_BYTES = 1 << 20  # The mock cluster forgets all but 5 MiB of a partition, and keys and headers count too.


class Result(NamedTuple):
    events: float
    size: float
    seconds: float
    cpu_seconds: float | None = None

    @property
    def rate(self) -> float:
        return self.events / self.seconds


def medians(runs: Mapping[str, Callable[[], Result]]) -> dict[str, Result]:
    """Takes the runs in turn, several times over, so that a slow spell of the machine falls on all alike."""
    rounds = [{name: run() for name, run in runs.items()} for _ in range(_ROUNDS)]
    return {name: sorted((one[name] for one in rounds), key=lambda result: result.rate)[_ROUNDS // 2] for name in runs}


def release(senders: Sequence[Process]) -> None:
    """Starts senders that have said they are ready, and waits for their end."""
    for sender in senders:
        assert sender.stdin
        print(file=sender.stdin, flush=True)
    for sender in senders:
        finish(sender)


@contextlib.contextmanager
def pushers(bench: Bench, endpoint: str, files: Sequence[Events], lines_per_frame: int) -> Iterator[list[Process]]:
    with contextlib.ExitStack() as stack:
        senders = [stack.enter_context(child(bench.load, "push", endpoint, events.path, lines_per_frame))
                   for events in files]
        for sender in senders:
            read_line(sender)
        yield senders


def _timed(daemon: Daemon, files: Sequence[Events], send: Callable[[], None], bad: bool = False) -> Result:
    count = sum(events.lines for events in files)
    cpu, started = daemon.cpu_seconds(), time.perf_counter()
    send()
    daemon.wait_for(count)
    result = Result(count, sum(events.size for events in files), time.perf_counter() - started,
                    daemon.cpu_seconds() - cpu)
    check_counted(daemon.metrics(), 0 if bad else count, count if bad else 0)
    return result


def push(bench: Bench, daemon: Daemon, files: Sequence[Events], lines_per_frame: int = LINES_PER_FRAME,
         bad: bool = False) -> Result:
    """One producer for each file, into a daemon that has seen nothing yet."""
    with pushers(bench, daemon.endpoint, files, lines_per_frame) as senders:
        return _timed(daemon, files, lambda: release(senders), bad)


def publish(bench: Bench, events: Events) -> Result:
    endpoint = free_endpoint()
    with (child(bench.load, "publish", endpoint, events.path, LINES_PER_FRAME) as sender,
          serve(bench, {"inputs": [{"zmq_sub": endpoint}]}) as daemon):
        read_line(sender)
        time.sleep(0.3)  # A subscriber that connected too early tries again only after a pause.
        return _timed(daemon, [events], lambda: release([sender]))


def post(daemon: Daemon, events: Events, lines_per_request: int) -> Result:
    lines = events.path.read_bytes().splitlines(keepends=True)
    bodies = [b"".join(lines[at:at + lines_per_request]) for at in range(0, len(lines), lines_per_request)]

    def send() -> None:
        with daemon.client() as client:
            for body in bodies:
                client.post(body)
    return _timed(daemon, [events], send)


@contextlib.contextmanager
def kafka_topic(bench: Bench, events: Events) -> Iterator[str]:
    """A mock cluster that holds the events in TOPIC. Gives its address."""
    with child(bench.load, "kafka-broker", 1 + events.size // _PARTITION_BYTES, TOPIC) as cluster:
        brokers = read_line(cluster)
        measure(bench.recalld, "send", events.path, "--to", f"kafka://{brokers}/{TOPIC}")
        yield brokers


def consume(bench: Bench, brokers: str, events: Events) -> Result:
    """Timed from the first record, as the bare loop is, unless that leaves too few to measure."""
    with serve(bench, {"inputs": [{"kafka": brokers, "topics": [TOPIC]}]}) as daemon:
        ready = time.perf_counter()
        before = daemon.wait_for(1)
        started = time.perf_counter()
        if before > events.lines // 2:
            before, started = 0, ready - daemon.startup_seconds
        daemon.wait_for(events.lines)
        seconds, cpu = time.perf_counter() - started, daemon.cpu_seconds()
        check_counted(daemon.metrics(), events.lines)
    share = 1 - before / events.lines
    return Result(share * events.lines, share * events.size, seconds, share * cpu)


class Probe:
    """Posts one small example after another, to see how long ingest is ever held up."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self.count = 0
        self.longest = 0.0

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            posting = pool.submit(self._post_until, stop)
            try:
                yield
            finally:
                stop.set()
            posting.result()

    def _post_until(self, stop: threading.Event) -> None:
        with self._daemon.client() as client:
            while not stop.is_set():
                started = time.perf_counter()
                client.post(b'{"model":"probe","score":0.9,"actual":1}\n')
                self.longest = max(self.longest, time.perf_counter() - started)
                self.count += 1
                stop.wait(0.005)


def fill(bench: Bench, daemon: Daemon, count: int, probe: Probe | None = None) -> Result:
    """Sends predictions that get no outcome, in parts. The pauses between the parts are not timed."""
    size, seconds, cpu = 0, 0.0, daemon.cpu_seconds()
    for first in range(0, count, _FILL_PART):
        events = write_predictions(bench.folder, min(_FILL_PART, count - first), first)
        with pushers(bench, daemon.endpoint, [events], LINES_PER_FRAME) as senders:
            started = time.perf_counter()
            with probe.running() if probe else contextlib.nullcontext():
                release(senders)
            daemon.wait_for(first + events.lines + (probe.count if probe else 0))
            seconds += time.perf_counter() - started
        size += events.size
        events.path.unlink()
    result = Result(count, size, seconds, daemon.cpu_seconds() - cpu)
    check_counted(daemon.metrics(), count + (probe.count if probe else 0))
    return result
