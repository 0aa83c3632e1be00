"""The public interface: everything here runs in the caller's thread."""

from __future__ import annotations

import copy
import os
import socket
import ssl
import threading
import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple

from ._columns import row_count, rows
from ._encode import Fields, encode
from ._http import HttpTransport
from ._kafka import KafkaTransport
from ._outbox import Outbox
from ._sender import Sender
from ._transport import Transport
from ._zeromq import Curve, ZeroMqTransport

_OPTIONS = {"tcp": {"curve"}, "ipc": {"curve"}, "http": {"token_file"}, "https": {"token_file", "tls"},
            "kafka": {"kafka"}}

# Kept up to date by a hook, since asking the kernel on every call would cost a quarter of the call.
_pid = os.getpid()
_start_lock = threading.RLock()


def _after_fork() -> None:
    global _pid, _start_lock
    _pid, _start_lock = os.getpid(), threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def _transport(address: str, **options: Any) -> Transport:
    scheme = address.partition("://")[0]
    if scheme not in _OPTIONS:
        raise ValueError(f"{address!r} must start with one of " + ", ".join(f"{name}://" for name in _OPTIONS))
    for name, value in options.items():
        # Ignoring one could send in the clear what the caller meant to encrypt.
        if value is not None and name not in _OPTIONS[scheme]:
            raise ValueError(f"{name} does not apply to a {scheme}:// address")
    if scheme == "kafka":
        return KafkaTransport(address, options["kafka"])
    if scheme in ("http", "https"):
        return HttpTransport(address, options["token_file"], options["tls"])
    return ZeroMqTransport(address, options["curve"])


class _Pipeline(NamedTuple):
    """What belongs to one process, and is replaced as a whole after a fork."""

    pid: int
    outbox: Outbox
    sender: Sender | None


class Producer:
    """Queues events and sends them from a thread of its own. Safe to share between threads and across forks.

    Only the constructor raises, and only `flush` and `close` wait. An event that cannot be queued is counted in
    `dropped`.

    Args:
        address: tcp://HOST:PORT or ipc://PATH (ZeroMQ), http(s)://HOST:PORT, or kafka://BROKERS/TOPIC.
        model, version: For events that name none.
        source: The start of this producer's name in the daemon's count of lost messages. Default: the host name.
        max_queue_bytes: How much JSON may wait to be sent.
        timeout: The seconds that `flush`, `close` and the exit of the process may wait.
        curve: Keys for ZeroMQ.
        token_file, tls: The token for HTTP, and what to trust for HTTPS. Default: the system's authorities.
        kafka: librdkafka properties.
    """

    def __init__(self, address: str = "tcp://127.0.0.1:19648", *, model: str | None = None, version: str | None = None,
                 source: str | None = None, max_queue_bytes: int = 64 << 20, timeout: float = 5.0,
                 curve: Curve | None = None, token_file: str | os.PathLike[str] | None = None,
                 tls: ssl.SSLContext | None = None, kafka: Mapping[str, Any] | None = None) -> None:
        self._transport = _transport(address, curve=curve, token_file=token_file, tls=tls, kafka=kafka)
        self._model = model
        self._version = version
        self._source = source or socket.gethostname()
        self._max_queue_bytes = max_queue_bytes
        self._timeout = timeout
        self._closed = False
        self._pipeline = _Pipeline(0, Outbox(0), None)

    def prediction(self, id: Any, score: Any = None, *, classes: Any = None, predicted: Any = None,
                   confidence: Any = None, actual: Any = None, weight: Any = None, version: Any = None,
                   segments: Any = None, time: Any = None, model: str | None = None) -> None:
        """Sends one prediction.

        `score` is the positive class's score, a mapping of class to score, or one score for each of `classes`.
        With `actual` the prediction is an example at once, and `id` may be None.
        """
        self._send(self._model if model is None else model, id, score, classes, predicted, confidence, actual, weight,
                   self._version if version is None else version, segments, time)

    def outcome(self, id: Any, actual: Any, *, weight: Any = None, time: Any = None, model: str | None = None) -> None:
        """Sends the true class of whatever was predicted under `id`."""
        self._send(self._model if model is None else model, id, None, None, None, None, actual, weight,
                   None, None, time)

    def predictions(self, ids: Any, scores: Any = None, *, classes: Any = None, predicted: Any = None,
                    confidence: Any = None, actual: Any = None, weight: Any = None, version: Any = None,
                    segments: Any = None, time: Any = None, model: Any = None) -> None:
        """Sends a prediction per row. Each argument is a column, read by position, or one value for every row.

        `scores` may be what `predict_proba` returned, with `classes=model.classes_`. `segments` is a data frame, a
        mapping of name to column, or a mapping per row.
        """
        self._send_rows(Fields(self._model if model is None else model, ids, scores, classes, predicted, confidence,
                               actual, weight, self._version if version is None else version, segments, time))

    def outcomes(self, ids: Any, actual: Any, *, weight: Any = None, time: Any = None, model: Any = None) -> None:
        """Sends an outcome per row."""
        self._send_rows(Fields(self._model if model is None else model, ids, actual=actual, weight=weight, time=time))

    @property
    def dropped(self) -> int:
        """How many of this process's events are known to have been lost."""
        return self._pipeline.outbox.dropped if self._pipeline.pid == _pid else 0

    def flush(self, timeout: float | None = None) -> bool:
        """Waits until the queue has been handed on, followed by a heartbeat. False if time ran out."""
        sender = self._sender()
        return sender is None or sender.flush(self._timeout if timeout is None else timeout)

    def close(self, timeout: float | None = None) -> bool:
        """Flushes and disconnects; later events are dropped. False if time ran out."""
        self._closed = True
        sender = self._sender()
        return sender is None or sender.close(self._timeout if timeout is None else timeout)

    def __enter__(self) -> Producer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _send(self, *fields: Any) -> None:
        outbox = self._outbox()
        try:
            outbox.put(encode(*fields))
        except Exception as error:
            outbox.drop(1, repr(error))

    def _send_rows(self, batch: Fields) -> None:
        try:
            for row in rows(batch):
                self._send(*row)
        except Exception as error:
            self._outbox().drop(row_count(batch), repr(error))

    def _sender(self) -> Sender | None:
        pid, _, sender = self._pipeline
        return sender if pid == _pid else None

    def _outbox(self) -> Outbox:
        if self._pipeline.pid != _pid:
            self._start()
        return self._pipeline.outbox

    def _start(self) -> None:
        """Starts afresh in this process, leaving a parent's queue for the parent to send."""
        with _start_lock:
            if self._pipeline.pid != _pid:
                outbox = Outbox(self._max_queue_bytes)
                sender = None if self._closed else self._start_sender(outbox)
                if sender is None:
                    outbox.take(last=True)
                self._pipeline = _Pipeline(_pid, outbox, sender)

    def _start_sender(self, outbox: Outbox) -> Sender | None:
        # The random part tells apart producers in one process, and containers that share a host name.
        source = f"{self._source}-{os.getpid()}-{os.urandom(3).hex()}"
        try:
            sender = Sender(outbox, copy.copy(self._transport), source, self._timeout)
        except RuntimeError as error:  # No thread is to be had, or the interpreter is shutting down.
            self._transport.warn(f"dropping every event: {error}")
            return None
        weakref.finalize(self, sender.stop, self._timeout).atexit = False
        return sender
