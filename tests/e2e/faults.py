"""Faults that a test switches on and off in a running daemon, and disks small enough to fill."""

import os
import struct
import subprocess
from pathlib import Path

import pytest

from harness import BUILD

EXCEPTION = -1
POISONED = {"model": "poisoned", "score": 0.987654321, "actual": 1}


class Faults:
    """Takes effect from the daemon's next start. The fields are those of faults.cpp."""

    FIELDS = ("clock_offset_seconds", "syncs_fail", "poison", "releases_left")

    def __init__(self, daemon):
        self._path = daemon.config_file.with_name("faults")
        self._path.write_bytes(bytes(8 * len(self.FIELDS)))
        # A sanitizer would take the signals that these tests send for its own findings.
        sanitizers = {name: os.environ.get(name, "") + ":verify_asan_link_order=0:handle_segv=0"
                      for name in ("ASAN_OPTIONS", "TSAN_OPTIONS")}
        daemon.env = {**os.environ, **sanitizers,
                      "LD_PRELOAD": str(BUILD / "librecalld_faults.so"), "RECALLD_FAULTS": str(self._path)}

    def set(self, **values):
        with self._path.open("r+b", buffering=0) as file:
            for name, value in values.items():
                file.seek(8 * self.FIELDS.index(name))
                file.write(struct.pack("q", value))


class Volume:
    """A file system of its own, which lasts as long as the process that holds its mount namespace."""

    def __init__(self, folder, mebibytes):
        script = f'mount -t tmpfs -o size={mebibytes}m volume "$0" && echo mounted && cat'
        self._holder = subprocess.Popen(["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not self._holder.stdout.readline():
            self.close()
            pytest.skip("this user may not mount a file system, even in a namespace")
        self.path = Path(f"/proc/{self._holder.pid}/root{folder}")

    def fill(self):
        with (self.path / "filler").open("ab", buffering=0) as file, pytest.raises(OSError):
            while True:
                file.write(bytes(1 << 20))

    def free(self, size=None):
        """Gives back that many bytes of what `fill` took, or all."""
        filler = self.path / "filler"
        os.truncate(filler, filler.stat().st_size - size if size else 0)

    def close(self):
        self._holder.communicate(timeout=20)
