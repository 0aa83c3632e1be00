"""The bounded queue between the serving threads and the sending thread."""

from __future__ import annotations

import threading
from typing import NamedTuple

from ._transport import Event

# The daemon takes lines of up to 1 MiB, and numbering adds a little.
_MAX_EVENT_BYTES = (1 << 20) - 1024


class Contents(NamedTuple):
    events: list[Event]
    dropped: int
    cause: str  # Of the last drop.
    flushes: list[threading.Event]


class Outbox:
    def __init__(self, max_bytes: int) -> None:
        # Never held across I/O. Re-entrant, since a signal handler may send or flush.
        self._lock = threading.RLock()
        self._room = max_bytes
        self._events: list[Event] = []
        self._flushes: list[threading.Event] = []
        self._untold = 0
        self._cause = ""
        self._closed = False
        self.dropped = 0

    def put(self, event: Event) -> None:
        size = len(event[1])
        with self._lock:
            if size > _MAX_EVENT_BYTES:
                self.drop(1, "an event is larger than 1 MiB")
            elif size > self._room or self._closed:
                self.drop(1, "the queue is full; see max_queue_bytes")
            else:
                self._room -= size
                self._events.append(event)

    def drop(self, count: int, cause: str) -> None:
        """Counts events that never entered the queue."""
        with self._lock:
            self.dropped += count
            self._untold += count
            self._cause = cause

    def request_flush(self) -> threading.Event:
        """Returns what the sender sets once everything put before now has gone."""
        done = threading.Event()
        with self._lock:
            self._flushes.append(done)
        return done

    def take(self, last: bool) -> Contents:
        """Everything since the previous call. The events keep their room until they are released."""
        with self._lock:
            self._closed = last
            events, self._events = self._events, []
            flushes, self._flushes = self._flushes, []
            dropped, self._untold = self._untold, 0
            return Contents(events, dropped, self._cause, flushes)

    def release(self, events: list[Event], lost: int) -> None:
        size = sum([len(text) for _, text in events])
        with self._lock:
            self._room += size
            self.dropped += lost
