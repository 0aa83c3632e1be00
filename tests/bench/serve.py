"""A `recalld serve` on loopback, and the check that it counted all that it was sent."""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from harness import Bench, BenchError, Process, child, free_ports, status_bytes

POLL_INTERVAL = 0.02
_STALL_LIMIT = 20.0


def total(metrics: str, name: str) -> float:
    """The sum of a metric's samples in Prometheus text."""
    return sum(map(float, re.findall(rf"\n{name}(?:\{{.*\}})? (\S+)", metrics)))


def check_counted(metrics: str, accepted: int, rejected: int = 0) -> None:
    found = total(metrics, "recalld_events_total"), total(metrics, "recalld_rejected_events_total")
    if found != (accepted, rejected):
        raise BenchError(f"sent {accepted:,} good and {rejected:,} bad events, "
                         f"but {found[0]:,.0f} were accepted and {found[1]:,.0f} rejected")


class Client:
    """One kept-alive connection, for one thread."""

    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)

    def request(self, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        try:
            self._connection.request("GET" if body is None else "POST", path, body)
            response = self._connection.getresponse()
            return response.status, response.read()
        except (OSError, http.client.HTTPException) as error:
            self._connection.close()
            raise BenchError(f"{path}: {error!r}") from None

    def post(self, events: bytes) -> None:
        deadline = time.monotonic() + _STALL_LIMIT
        while (answer := self.request("/api/v1/events", events))[0] == 503 and time.monotonic() < deadline:
            time.sleep(0.001)
        if answer[0] != 200:
            raise BenchError(f"a POST was answered with {answer[0]}: {answer[1][:300]!r}")

    def close(self) -> None:
        self._connection.close()


class Daemon:
    def __init__(self, process: Process, port: int, endpoint: str, state: Path) -> None:
        self.process = process
        self.port = port
        self.endpoint = endpoint
        self.state = state
        self.startup_seconds = 0.0

    def client(self) -> contextlib.closing[Client]:
        return contextlib.closing(Client(self.port))

    def get(self, path: str) -> bytes:
        with self.client() as client:
            status, body = client.request(path)
        if status != 200:
            raise BenchError(f"{path} was answered with {status}")
        return body

    def metrics(self) -> str:
        return self.get("/metrics").decode()

    def seen(self) -> int:
        """Events accepted or rejected so far."""
        brief = json.loads(self.get("/api/v1/models?brief=1"))
        return int(sum(sum(model["events"].values()) for model in brief["models"]) + brief["rejections"]["total"])

    def wait_for(self, count: int) -> int:
        """Polls until at least `count` events were seen, and returns how many were."""
        previous, deadline = -1, 0.0
        while (seen := self.seen()) < count:
            if seen > previous:
                previous, deadline = seen, time.monotonic() + _STALL_LIMIT
            elif time.monotonic() > deadline:
                raise BenchError(f"the daemon stopped at {seen:,} events of {count:,}")
            time.sleep(POLL_INTERVAL)
        return seen

    def resident_bytes(self) -> int:
        return status_bytes(self.process.pid, "VmRSS")

    def cpu_seconds(self) -> float:
        """Including the children that wrote snapshots."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def wait_until_ready(self) -> None:
        started = time.perf_counter()
        while self.process.poll() is None:
            with contextlib.suppress(BenchError):
                self.get("/-/ready")
                self.startup_seconds = time.perf_counter() - started
                return
            time.sleep(0.005)
        raise BenchError(f"the daemon ended with status {self.process.returncode} before it was ready")


@contextlib.contextmanager
def serve(bench: Bench, config: Mapping[str, Any] | None = None, state: bool = True,
          lifetime: float = 600) -> Iterator[Daemon]:
    """Runs the daemon until the block ends with kill -9. Another in the same folder restores its state."""
    port, pull_port = free_ports(2)
    endpoint, state_dir = f"tcp://127.0.0.1:{pull_port}", bench.folder / "state"
    flags: list[object] = ["--state-dir", state_dir] if state else ["--no-state"]
    if config:
        flags += ["--config", bench.folder / "config.yaml"]
        (bench.folder / "config.yaml").write_text(json.dumps(config))  # JSON is YAML.
    if "inputs" not in (config or {}):
        flags += ["--zmq-pull", endpoint]
    log_path = bench.folder / "daemon.log"
    with log_path.open("wb") as log, child(bench.recalld, "serve", "--listen", f"127.0.0.1:{port}", *flags,
                                           log=log, lifetime=lifetime) as process:
        try:
            daemon = Daemon(process, port, endpoint, state_dir)
            daemon.wait_until_ready()
            yield daemon
        except BenchError as error:
            raise BenchError(f"{error}\nThe daemon's log ends:\n{log_path.read_text()[-2000:]}") from None
