"""A run's settings, and child processes that never outlive their part."""

from __future__ import annotations

import contextlib
import dataclasses
import re
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

HERE = Path(__file__).resolve().parent
_CHILD_LIFETIME = 300.0

Process = subprocess.Popen[str]


class BenchError(Exception):
    """The figures would not be true."""


@dataclasses.dataclass(frozen=True)
class Bench:
    build: Path
    folder: Path
    quick: bool = False

    @property
    def recalld(self) -> Path:
        return self.build / "recalld"

    @property
    def load(self) -> Path:
        return self.build / "recalld_load"

    def size(self, full: int) -> int:
        return max(1, full // 20) if self.quick else full

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Bench]:
        """The same run in a folder that is removed early, since inputs and state take gigabytes."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            yield dataclasses.replace(self, folder=Path(folder))


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
    return ports


def free_endpoint() -> str:
    return f"tcp://127.0.0.1:{free_ports(1)[0]}"


@contextlib.contextmanager
def child(*command: object, log: IO[bytes] | None = None, lifetime: float = _CHILD_LIFETIME) -> Iterator[Process]:
    try:
        process = subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                                   stdout=log or subprocess.PIPE, stderr=log, text=True)
    except OSError as error:
        raise BenchError(error) from None
    # A timeout on wait() would poll, and blur the very times that are being measured.
    watchdog = threading.Timer(lifetime, process.kill)
    with process:
        try:
            watchdog.start()
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def read_line(process: Process) -> str:
    assert process.stdout
    line: str = process.stdout.readline()
    if not line:
        raise BenchError(f"{process.args!r} ended early, with status {process.wait()}")
    return line.strip()


def finish(process: Process) -> None:
    if process.wait() != 0:
        raise BenchError(f"{process.args!r} ended with status {process.returncode}")


def status_bytes(pid: int, name: str) -> int:
    """A size from /proc/PID/status, such as VmRSS."""
    return 1024 * int(re.findall(rf"{name}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())[0])


class Measured(NamedTuple):
    output: str
    seconds: float
    peak_bytes: int


def measure(*command: object) -> Measured:
    """Runs a command to its end."""
    with child(sys.executable, "-S", HERE / "measure.py", *command) as process:
        output = process.communicate()[0]
        finish(process)
    output, _, figures = output.rstrip().rpartition("\n")
    seconds, peak_bytes = figures.split()
    return Measured(output, float(seconds), int(peak_bytes))
