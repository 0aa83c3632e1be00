"""A PUSH socket that connects to the daemon's PULL socket."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

import zmq
from zmq.utils import z85

from ._transport import LineTransport, Unavailable


class Curve(NamedTuple):
    """The files of a CURVE connection, as `recalld keygen` writes them."""

    server_public_key_file: str | os.PathLike[str]
    secret_key_file: str | os.PathLike[str]


def _read_key(path: str | os.PathLike[str]) -> bytes:
    key = Path(path).read_bytes().strip()
    if len(key) != 40 or not set(key) <= set(z85.Z85CHARS):
        raise ValueError(f"{path} is not a CURVE key: expected 40 Z85 characters, as `recalld keygen` writes")
    return key


class ZeroMqTransport(LineTransport):
    def __init__(self, address: str, curve: Curve | None) -> None:
        super().__init__(address)
        if not re.fullmatch(r"tcp://[^/*\s]+:\d+|ipc://.+", address):
            raise ValueError(f"{address!r} is not a ZeroMQ endpoint: expected tcp://HOST:PORT or ipc://PATH")
        self._keys = [_read_key(path) for path in curve or ()]

    def open(self, source: str) -> None:
        super().open(source)
        self._context = zmq.Context()
        self._connect()

    def _connect(self) -> None:
        self._socket = socket = self._context.socket(zmq.PUSH)
        # After one of these, ZeroMQ never tries again.
        refusals = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
        self._refusals = socket.get_monitor_socket(refusals)
        # Events wait in our queue, where they are bounded in bytes and counted, rather than in ZeroMQ's.
        socket.setsockopt(zmq.IMMEDIATE, 1)
        socket.setsockopt(zmq.SNDHWM, 8)
        socket.setsockopt(zmq.SNDTIMEO, 500)
        socket.setsockopt(zmq.TCP_KEEPALIVE, 1)
        socket.setsockopt(zmq.TCP_KEEPALIVE_IDLE, 60)
        socket.setsockopt(zmq.IPV6, self.address.startswith("tcp://["))
        if self._keys:
            server_key, secret_key = self._keys
            socket.setsockopt(zmq.CURVE_SERVERKEY, server_key)
            socket.setsockopt(zmq.CURVE_SECRETKEY, secret_key)
            socket.setsockopt(zmq.CURVE_PUBLICKEY, zmq.curve_public(secret_key))
        socket.connect(self.address)

    def send_message(self, message: bytes, count: int) -> None:
        try:
            self._socket.send(message)
        except zmq.Again:
            if not self._refusals.poll(0):
                raise Unavailable("it is down, is behind, or has another CURVE key") from None
            self._socket.disable_monitor()
            self._refusals.close(linger=0)
            self._socket.close(linger=0)
            self._connect()
            raise Unavailable("it refused the connection; check the CURVE keys on both sides") from None

    def close(self, timeout: float) -> None:
        self._context.destroy(linger=int(timeout * 1000))
