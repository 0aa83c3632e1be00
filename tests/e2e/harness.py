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

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RECALLD_BUILD", ROOT / "build")).resolve()
RECALLD = BUILD / "recalld"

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


def wait_for(fn, timeout=20):
    """Polls until `fn` gives something true, and returns that."""
    deadline = time.monotonic() + timeout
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


class Metrics:
    """A page of Prometheus text. `samples` maps (name, sorted label pairs) to the value."""

    _SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
    _LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')

    def __init__(self, text):
        self.samples = {}
        for line in text.split("\n"):
            if not line or line.startswith("#"):
                continue
            match = self._SAMPLE.fullmatch(line)
            assert match, f"not a sample: {line}"
            labels = ((key, json.loads(f'"{value}"', strict=False))
                      for key, value in self._LABEL.findall(match[2] or ""))
            key = (match[1], tuple(sorted(labels)))
            # Prometheus would drop a repeated series silently, and promtool does not notice one.
            assert key not in self.samples, f"repeated series: {line}"
            self.samples[key] = float(match[3])

    def select(self, name, **labels):
        """(labels, value) of each series that has these labels. Write `class_` for the label `class`."""
        wanted = {(key.rstrip("_"), str(value)) for key, value in labels.items()}
        return [(dict(pairs), value) for (found, pairs), value in self.samples.items()
                if found == name and wanted.issubset(pairs)]

    def value(self, name, **labels):
        """The one matching series' value, or None."""
        found = self.select(name, **labels)
        assert len(found) <= 1, f"{name} {labels} is ambiguous: {found}"
        return found[0][1] if found else None

    def total(self, name, **labels):
        return sum(value for _, value in self.select(name, **labels))

    def figure(self, name, window="all", **labels):
        """A window's gauge, named without `classifier_`."""
        return self.value(f"classifier_{name}", window=window, **labels)


class Server:
    """A child process that serves HTTP and can be stopped and started again on the same address."""

    def __init__(self, args, address):
        self.args = [str(arg) for arg in args]
        self.address = address
        self.tls = None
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
            self.args, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self._reader = threading.Thread(target=self._read_log, args=(self.process.stdout,), daemon=True)
        self._reader.start()

    def start(self):
        self.launch()
        wait_for(self._ready, timeout=60)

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

    def __init__(self, folder, config=None, command="serve", flags=(), host="127.0.0.1"):
        port = free_port()
        super().__init__([RECALLD, command, "--listen", f"{host}:{port}", *flags], f"127.0.0.1:{port}")
        self.config_file = folder / "recalld.yaml"
        self.state_dir = folder / "state"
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

    def wait_for_events(self, count, timeout=20):
        metrics = self.wait_until(lambda page: page.total("recalld_events_total") >= count, timeout)
        assert metrics.total("recalld_events_total") == count
        return metrics


class Prometheus(Server):
    def __init__(self, folder, targets, rule_files=(), alertmanager=None):
        config = {
            "global": {"scrape_interval": "1s", "scrape_timeout": "1s", "evaluation_interval": "1s"},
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
