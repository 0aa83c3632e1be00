"""What the sender needs of a transport, and the line numbering that ZeroMQ and HTTP share."""

from __future__ import annotations

import abc
import json
import logging
import math
import time
from typing import Optional

Event = tuple[Optional[str], str]  # As `encode` returns it.

_WARNING_INTERVAL = 10.0


class Unavailable(Exception):
    """The batch may go through later, and is offered again unchanged."""


class Refused(Exception):
    """Trying again would not help: `count` events of the batch are lost."""

    def __init__(self, reason: str, count: int) -> None:
        super().__init__(reason)
        self.count = count


class Transport(abc.ABC):
    """The constructor only checks settings. Each process opens a copy, which only its sending thread touches."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._warned = -math.inf

    @abc.abstractmethod
    def open(self, source: str) -> None:
        """Prepares to send, whether or not the other end is there yet."""

    @abc.abstractmethod
    def send(self, events: list[Event]) -> None:
        """Hands on a batch, or raises Unavailable or Refused. An empty batch is a heartbeat."""

    @abc.abstractmethod
    def skip(self, count: int) -> None:
        """Tells the other end, where that is possible, that `count` events were dropped."""

    @abc.abstractmethod
    def close(self, timeout: float) -> None:
        """Gives what was handed on `timeout` seconds to leave the process."""

    def warn(self, message: str) -> None:
        """Logs, but not so often that an outage floods the model server's log."""
        if time.monotonic() - self._warned >= _WARNING_INTERVAL:
            self._warned = time.monotonic()
            logging.getLogger("recalld").warning("recalld at %s: %s", self.address, message)


class LineTransport(Transport):
    """Sends a batch as one message of numbered lines, so that the daemon can count the gaps."""

    def open(self, source: str) -> None:
        self._stamp = f'"source":{json.dumps(source)},"seq":'
        self._next = 1
        self._introduced = False

    @abc.abstractmethod
    def send_message(self, message: bytes, count: int) -> None:
        """As `send`, for `count` events already written out."""

    def send(self, events: list[Event]) -> None:
        stamp = self._stamp
        lines = [f"{{{text},{stamp}{seq}}}\n" for seq, (_, text) in enumerate(events, self._next)]
        lines = lines or [f"{{{stamp}{self._next}}}\n"]
        # A gap needs a line on both sides: number 0 makes the loss of the very first events visible.
        introduction = "" if self._introduced else f"{{{stamp}0}}\n"
        try:
            self.send_message((introduction + "".join(lines)).encode(), len(events))
        except Refused:
            self.skip(len(events))
            raise
        self._next += len(lines)
        self._introduced = True

    def skip(self, count: int) -> None:
        self._next += count
