"""Stand-ins for the daemon on loopback, which keep the lines that they are sent."""

import http.server
import json
import os
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import zmq

PACKAGE = Path(__file__).parents[2] / "deploy" / "python"


def run_script(script, *arguments, path=PACKAGE):
    return subprocess.run([sys.executable, "-c", textwrap.dedent(script), *arguments], check=True, timeout=30,
                          env={**os.environ, "PYTHONPATH": str(path)}, cwd="/", capture_output=True, text=True)


def events(lines):
    """The lines that are not heartbeats, without their numbering."""
    bare = [{name: value for name, value in line.items() if name not in ("source", "seq")} for line in lines]
    return [line for line in bare if line]


def lost(lines):
    """The gaps in the numbering, as the daemon counts them."""
    last, total = {}, 0
    for line in lines:
        if line["source"] in last:
            assert line["seq"] > last[line["source"]]
            total += line["seq"] - last[line["source"]] - 1
        last[line["source"]] = line["seq"]
    return total


class PullReceiver:
    def __init__(self, secret_key=None):
        self.context = zmq.Context()
        self.socket = self.context.socket(zmq.PULL)
        if secret_key:
            self.socket.curve_server = True
            self.socket.curve_secretkey = secret_key
        self.address = f"tcp://127.0.0.1:{self.socket.bind_to_random_port('tcp://127.0.0.1')}"
        self.messages = 0

    def read(self, count):
        """At least `count` events, and whatever follows at once."""
        lines, deadline = [], time.monotonic() + 10
        while self.socket.poll(50) or (len(events(lines)) < count and time.monotonic() < deadline):
            if self.socket.poll(0):
                lines += map(json.loads, self.socket.recv().splitlines())
                self.messages += 1
        return lines

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.context.destroy(linger=0)


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers["Authorization"]))
        status = self.server.script.pop(0) if self.server.script else self.server.status
        if status is None:
            self.close_connection = True
            return
        if status in (200, 422):
            self.server.lines += map(json.loads, body.splitlines())
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


class HttpReceiver(http.server.ThreadingHTTPServer):
    """Answers with each status of `script` (None hangs up), then with `status`."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.address = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.lines, self.requests, self.script, self.status = [], [], [], 200
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
