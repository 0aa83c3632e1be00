"""The thread that empties one process's outbox into a transport."""

from __future__ import annotations

import math
import multiprocessing.util
import threading
import time
from collections.abc import Iterator

from ._outbox import Contents, Outbox
from ._transport import Event, Refused, Transport, Unavailable

_INTERVAL = 0.05
_MAX_RETRY_PAUSE = 1.0
# Small enough that writing out a batch holds the interpreter for well under a millisecond.
_BATCH_BYTES = 64 << 10
_PATIENCE = 1.0  # A connection that merely went stale is not worth a warning.


def _batches(events: list[Event]) -> Iterator[list[Event]]:
    start = size = 0
    for end, (_, text) in enumerate(events, 1):
        size += len(text)
        if size >= _BATCH_BYTES or end == len(events):
            yield events[start:end]
            start, size = end, 0


class Sender:
    def __init__(self, outbox: Outbox, transport: Transport, source: str, exit_timeout: float) -> None:
        self._outbox = outbox
        self._transport = transport
        self._source = source
        self._opened = False
        self._complete = True
        self._deadline = math.inf
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="recalld", daemon=True)
        # Unlike atexit, this also runs in multiprocessing's children, and never in a fork of the process that made it.
        self._at_exit = multiprocessing.util.Finalize(None, self.close, (exit_timeout,), exitpriority=0)
        try:
            self._thread.start()
        except RuntimeError:
            self._at_exit.cancel()
            raise

    def flush(self, timeout: float) -> bool:
        if self._deadline < math.inf:
            return self.close(timeout)
        done = self._outbox.request_flush()
        self._wake.set()
        return done.wait(timeout) and self._complete

    def stop(self, timeout: float) -> None:
        """Lets the thread send for `timeout` more seconds. Takes no lock, so the garbage collector may call it."""
        self._deadline = min(self._deadline, time.monotonic() + timeout)

    def close(self, timeout: float) -> bool:
        self.stop(timeout)
        self._wake.set()
        # The extra second lets a send that is under way time out, so that what is left is counted and logged.
        self._thread.join(timeout + 1)
        return self._complete and not self._thread.is_alive()

    def _run(self) -> None:
        last = False
        while not last:
            self._wake.wait(_INTERVAL)
            self._wake.clear()
            last = self._deadline < math.inf
            self._drain(self._outbox.take(last), last)
        if self._opened:
            self._transport.close(self._time_left())
        self._at_exit.cancel()

    def _drain(self, contents: Contents, last: bool) -> None:
        for batch in _batches(contents.events):
            self._outbox.release(batch, lost=self._deliver(batch))
        if contents.dropped:
            self._transport.warn(f"dropped {contents.dropped} events: {contents.cause}")
        if contents.dropped or contents.flushes or last:
            self._deliver([], skipped=contents.dropped)
        for done in contents.flushes:
            done.set()

    def _deliver(self, batch: list[Event], skipped: int = 0) -> int:
        """Tries until the batch has gone or time is up, and returns how many of its events were lost."""
        started = time.monotonic()
        pause = _INTERVAL
        while self._time_left() > 0:
            try:
                if not self._opened:
                    self._transport.open(self._source)
                    self._opened = True
                self._transport.skip(skipped)
                skipped = 0
                self._transport.send(batch)
                return 0
            except Refused as refusal:
                self._transport.warn(f"dropped {refusal.count} events: {refusal}")
                return refusal.count
            except Unavailable as error:
                if time.monotonic() - started >= _PATIENCE:
                    self._transport.warn(f"cannot send, and will keep trying: {error}")
            except Exception as error:
                self._transport.warn(f"cannot send, and will keep trying: {error!r}")
            self._wake.wait(min(pause, self._time_left()))
            self._wake.clear()
            pause = min(2 * pause, _MAX_RETRY_PAUSE)
        if batch:
            self._complete = False
            self._transport.warn("closed before every event could be sent")
        return len(batch)

    def _time_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())
