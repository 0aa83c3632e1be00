"""The fixtures of the end-to-end tests, which the interoperability tests share."""

import contextlib
import subprocess

import pytest
import zmq

# Must precede the imports, or a failed assertion in a helper would not show its values.
pytest.register_assert_rewrite("harness", "kafka_cluster", "oracle", "scrape")

from faults import Faults, Volume  # noqa: E402
from harness import ALL, RECALLD, Daemon, Metrics, Prometheus, assert_no_sanitizer_report  # noqa: E402
from kafka_cluster import KafkaCluster  # noqa: E402


@pytest.fixture
def volume(tmp_path_factory):
    """Makes a file system of so many MiB. Servers ask for it too, so that they stop before it goes."""
    with contextlib.ExitStack() as cleanup:
        yield lambda size: cleanup.enter_context(contextlib.closing(Volume(tmp_path_factory.mktemp("volume"), size)))


@pytest.fixture
def launcher(tmp_path_factory, volume):
    """Makes servers, each in a folder of its own, and stops them after the test. Pytest shows their logs on failure."""
    with contextlib.ExitStack() as cleanup:
        def launch(kind, *args, start=True, **kwargs):
            server = kind(tmp_path_factory.mktemp(kind.__name__.lower()), *args, **kwargs)
            cleanup.callback(lambda: print(f"--- {' '.join(server.args)}\n{server.log}"))
            cleanup.callback(server.stop)
            if start:
                server.start()
            return server

        yield launch


@pytest.fixture
def serve(launcher):
    return lambda *args, **kwargs: launcher(Daemon, *args, **kwargs)


@pytest.fixture
def daemon(serve):
    """A daemon whose one window never forgets."""
    return serve(ALL)


@pytest.fixture
def faulty(serve):
    """Starts a daemon, and returns it with the switches of its faults."""
    def start(*args, **kwargs):
        daemon = serve(*args, start=False, **kwargs)
        faults = Faults(daemon)
        daemon.start()
        return daemon, faults

    return start


@pytest.fixture
def prometheus(launcher):
    return lambda *args, **kwargs: launcher(Prometheus, *args, **kwargs)


@pytest.fixture
def recalld():
    def run(*args, input="", **kwargs):
        result = subprocess.run(
            [RECALLD, *map(str, args)], input=input, capture_output=True, encoding="utf-8", errors="replace",
            timeout=60, **kwargs)
        assert_no_sanitizer_report(result.stderr)
        assert result.returncode in (0, 1, 2), result
        return result

    return run


@pytest.fixture
def replay(recalld):
    """The metrics of a replay that must succeed."""
    def run(*args, **kwargs):
        result = recalld("replay", *args, "--format", "prometheus", **kwargs)
        assert result.returncode == 0, result.stderr
        return Metrics(result.stdout)

    return run


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes to a temporary file, and returns its path."""
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def zmq_socket():
    """Makes ZeroMQ sockets that time out rather than hang."""
    context = zmq.Context()
    sockets = []

    def make(kind, **options):
        sockets.append(context.socket(kind))
        for name, value in {"linger": 0, "sndtimeo": 20_000, "rcvtimeo": 20_000, **options}.items():
            setattr(sockets[-1], name, value)
        return sockets[-1]

    yield make
    context.destroy(linger=0)


@pytest.fixture
def push(zmq_socket):
    def connect(endpoint, **options):
        socket = zmq_socket(zmq.PUSH, **options)
        socket.connect(endpoint)
        return socket

    return connect


@pytest.fixture
def kafka():
    with contextlib.ExitStack() as cleanup:
        yield lambda *args: cleanup.enter_context(contextlib.closing(KafkaCluster(*args)))
