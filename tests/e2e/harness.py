"""Runs the real binaries on loopback and reads them as a user would."""

import http.client
import json
import os
import random
import re
import signal
import socket
import ssl
import subprocess
import threading
import time
import urllib.parse
from collections import namedtuple
from pathlib import Path

import yaml

from scrape import Metrics

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RECALLD_BUILD", ROOT / "build")).resolve()
RECALLD = BUILD / "recalld"

ALL = "defaults: {windows: [all]}\n"

Reply = namedtuple("Reply", "status headers body")

# Below the kernel's ephemeral range, so that no outgoing connection takes the port of a daemon that is restarting.
_ports = iter(random.SystemRandom().sample(range(20000, 32000), 12000))


def free_port():
    for port in _ports:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port
    raise RuntimeError("no free port")


def free_address():
    return f"127.0.0.1:{free_port()}"


def free_endpoint():
    return f"tcp://{free_address()}"


# A sanitizer's build takes several times as long.
SLOWDOWN = 5 if os.environ.get("TSAN_OPTIONS") else 1


def wait_for(fn, timeout=20):
    """Polls until `fn` gives something true, and returns that."""
    deadline = time.monotonic() + timeout * SLOWDOWN
    pause = 0.005
    while not (result := fn()):
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s: {fn}"
        time.sleep(pause)
        pause = min(2 * pause, 0.1)
    return result


def json_lines(events):
    """Dicts become JSON; text and bytes go as they are, so that a test can write a broken line."""
    lines = (json.dumps(event) if isinstance(event, dict) else event for event in events)
    return b"".join((line.encode() if isinstance(line, str) else line) + b"\n" for line in lines)


def request(address, method, path, body=None, headers=None, tls=None):
    if tls:
        connection = http.client.HTTPSConnection(address, timeout=60, context=tls)
    else:
        connection = http.client.HTTPConnection(address, timeout=60)
    try:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
    finally:
        connection.close()


def assert_no_sanitizer_report(log):
    assert not re.search(r"Sanitizer|runtime error:", log), log


class Server:
    """A child process that serves HTTP and can be stopped and started again on the same address."""

    def __init__(self, args, address):
        self.args = [str(arg) for arg in args]
        self.address = address
        self.tls = None
        self.env = None
        self.process = None
        self._log = []

    @property
    def url(self):
        return f"{'https' if self.tls else 'http'}://{self.address}"

    @property
    def log(self):
        return b"".join(self._log).decode(errors="replace")

    def request(self, method, path, body=None, headers=None):
        return request(self.address, method, path, body, headers, self.tls)

    def get(self, path, headers=None):
        reply = self.request("GET", path, headers=headers)
        assert reply.status == 200, reply
        return reply.body.decode()

    def launch(self):
        """Starts the process without waiting for it. Its log goes through a pipe, out of reach of file size limits."""
        self.process = subprocess.Popen(
            self.args, env=self.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self._reader = threading.Thread(target=self._read_log, args=(self.process.stdout,), daemon=True)
        self._reader.start()

    def start(self):
        self.launch()
        wait_for(self._ready, timeout=60)

    def fail_to_start(self):
        """Runs a server that is expected to give up, and returns its exit status and what this run logged."""
        earlier = len(self.log)
        self.launch()
        return self.wait(), self.log[earlier:]

    def stop(self):
        self._end(signal.SIGTERM, 0)

    def kill(self):
        self._end(signal.SIGKILL, -signal.SIGKILL)

    def restart(self):
        self.stop()
        self.start()

    def wait(self):
        """Waits for the process to end, and returns its exit status."""
        process, self.process = self.process, None
        try:
            process.wait(timeout=30)
        finally:
            process.kill()
            process.wait()
            self._reader.join(timeout=10)
        assert_no_sanitizer_report(self.log)
        return process.returncode

    def _end(self, signal_number, expected):
        if self.process:
            self.process.send_signal(signal_number)
            status = self.wait()
            assert status == expected, f"exit status {status}:\n{self.log}"

    def _read_log(self, pipe):
        with pipe:
            for line in pipe:
                self._log.append(line)

    def _ready(self):
        if self.process.poll() is not None:
            raise AssertionError(f"exit status {self.wait()} while starting:\n{self.log}")
        try:
            return self.request("GET", "/-/ready").status == 200
        except (OSError, http.client.HTTPException):
            return False


class Daemon(Server):
    """`recalld serve` or `recalld demo`. `config` is YAML text or a dict; `endpoint` is the default PULL socket."""

    def __init__(self, folder, config=None, command="serve", flags=(), volume=None):
        address = free_address()
        super().__init__([RECALLD, command, "--listen", address, *flags], address)
        self.config_file = folder / "recalld.yaml"
        self.state_dir = (volume.path if volume else folder) / "state"
        self.endpoint = None
        settings = {}
        if config is not None:
            settings = yaml.safe_load(self.configure(config)) or {}
            self.args += ["--config", str(self.config_file)]
        if certificate := settings.get("security", {}).get("tls_cert_file"):
            self.tls = ssl.create_default_context(cafile=certificate)
        if command == "serve" and "--no-state" not in flags:
            self.args += ["--state-dir", str(self.state_dir)]
        if command == "serve" and "inputs" not in settings:
            self.endpoint = free_endpoint()
            self.args += ["--zmq-pull", self.endpoint]

    def configure(self, config):
        text = config if isinstance(config, str) else yaml.safe_dump(config)
        self.config_file.write_text(text)
        return text

    def post_status(self, events):
        return self.request("POST", "/api/v1/events", json_lines(events)).status

    def examples(self, window="all"):
        """In that window, over all models."""
        return self.metrics().total("classifier_window_examples", window=window)

    def post(self, events, headers=None):
        """Returns the answer: accepted, rejected and errors."""
        reply = self.request("POST", "/api/v1/events", json_lines(events), headers)
        assert reply.status in (200, 422), reply
        answer = json.loads(reply.body)
        assert reply.status == (422 if answer["rejected"] else 200)
        return answer

    def metrics(self):
        return Metrics(self.get("/metrics"))

    def models(self):
        return json.loads(self.get("/api/v1/models"))["models"]

    def wait_until(self, condition, timeout=20):
        """Returns the first scrape of which `condition` holds."""
        return wait_for(lambda: condition(metrics := self.metrics()) and metrics, timeout)

    def wait_for_log(self, text):
        wait_for(lambda: text in self.log)

    def wait_for_events(self, count, timeout=20):
        metrics = self.wait_until(lambda page: page.total("recalld_events_total") >= count, timeout)
        assert metrics.total("recalld_events_total") == count
        return metrics


class Prometheus(Server):
    def __init__(self, folder, targets, rule_files=(), alertmanager=None):
        config = {
            "global": {key: f"{SLOWDOWN}s" for key in ("scrape_interval", "scrape_timeout", "evaluation_interval")},
            "rule_files": [str(path) for path in rule_files],
            "scrape_configs": [{"job_name": "recalld", "static_configs": [{"targets": list(targets)}]}],
        }
        if alertmanager:
            config["alerting"] = {"alertmanagers": [{"static_configs": [{"targets": [alertmanager]}]}]}
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        address = free_address()
        super().__init__(["prometheus", f"--config.file={folder}/prometheus.yml",
                          f"--storage.tsdb.path={folder}/data", f"--web.listen-address={address}"], address)

    def query(self, expr):
        return json.loads(self.get("/api/v1/query?" + urllib.parse.urlencode({"query": expr})))["data"]["result"]
