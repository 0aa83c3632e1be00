"""Slow and large HTTP bodies beside each other."""

import contextlib
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_for
from streams import binary

# No client times out within a test, so a post that is answered was not let in by a timeout.
LIMITS = "defaults: {windows: [all]}\nlimits: {message_size: 1MiB, client_timeout: 10m, connections: 12}\n"


@pytest.mark.parametrize("uploads, sent", [(4, 0), (8, 100), (8, 900_000), (12, 100)])
def test_stalled_uploads_hold_up_no_other(serve, uploads, sent):
    daemon = serve(LIMITS)
    host, port = daemon.address.split(":")
    with contextlib.ExitStack() as cleanup:
        for _ in range(uploads):
            upload = cleanup.enter_context(socket.create_connection((host, port), timeout=30))
            upload.sendall(b"POST /api/v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000\r\n\r\n"
                           + b" " * sent)

        def posted():
            with contextlib.suppress(ConnectionError):
                return daemon.post(binary(10_000))["accepted"] == 10_000

        wait_for(posted)
        assert daemon.examples() == 10_000


def test_more_large_bodies_than_fit_at_once_all_get_through(serve):
    daemon = serve(LIMITS)
    events = binary(20_000)
    with ThreadPoolExecutor(10) as pool:
        assert [answer["accepted"] for answer in pool.map(daemon.post, [events] * 20)] == [20_000] * 20
