"""Batching, numbering and loss, over ZeroMQ and HTTP."""

import ssl
import subprocess
import threading
import time

import pytest
import zmq

from recalld import Curve, Producer
from receivers import HttpReceiver, PullReceiver, events, lost


def test_threads_share_batches_and_one_numbering(pull):
    with Producer(pull.address, model="m", version="v1") as producer:
        def serve(name):
            for index in range(2000):
                producer.prediction(f"{name}{index}", 0.5)
        threads = [threading.Thread(target=serve, args=(name,)) for name in "abcd"]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    lines = pull.read(8000)
    assert [line["seq"] for line in lines] == list(range(8002))
    assert {(event["model"], event["version"]) for event in events(lines)} == {("m", "v1")}
    assert pull.messages < 100


def test_events_leave_without_a_flush_and_as_they_were_at_the_call(pull):
    with Producer(pull.address) as producer:
        segments = {"country": "DE"}
        producer.prediction("x", 0.5, segments=segments)
        segments["country"] = "FR"
        assert events(pull.read(1))[0]["segments"] == {"country": "DE"}


def test_an_outage_drops_the_newest_and_shows_as_loss(web):
    web.status = 503
    with Producer(web.address, max_queue_bytes=1000) as producer:
        producer.outcomes(range(500), 1)
        assert not producer.flush(0.1)
        web.status = 200
        assert producer.flush()
        assert 0 < producer.dropped == lost(web.lines)
        assert [event["id"] for event in events(web.lines)] == [str(id) for id in range(500 - producer.dropped)]
        producer.outcome("later", 1)
    assert events(web.lines)[-1]["id"] == "later"


def test_an_absent_daemon_delays_only_closing(tmp_path):
    producer = Producer(f"ipc://{tmp_path}/absent")
    started = time.monotonic()
    producer.outcomes(range(100), 1)
    assert not producer.close(0.1)
    assert time.monotonic() - started < 3
    producer.outcome("after closing", 1)
    assert producer.dropped == 101


def test_a_daemon_that_starts_late_gets_everything(pull, tmp_path):
    with Producer(f"ipc://{tmp_path}/late") as producer:
        producer.outcome("x", 1)
        assert not producer.flush(0.1)
        pull.socket.bind(f"ipc://{tmp_path}/late")
    assert len(events(pull.read(1))) == 1


@pytest.mark.parametrize("script, arrived", [([503, 503], 1), ([None], 1), ([422], 1), ([401], 0)])
def test_http_answers(web, script, arrived):
    web.script = script
    with Producer(web.address) as producer:
        producer.outcome("x", 1)
    assert len(events(web.lines)) == arrived
    assert producer.dropped == lost(web.lines) == 1 - arrived


def test_https_sends_the_token_only_to_a_trusted_server(tmp_path):
    key, certificate, token = tmp_path / "key", tmp_path / "certificate", tmp_path / "token"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate], check=True)
    token.write_text("secret\n")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with HttpReceiver(tls) as web:
        with Producer(web.address, token_file=token, timeout=0.2) as producer:
            producer.outcome("x", 1)
        assert web.requests == []
        with Producer(web.address, token_file=token, tls=ssl.create_default_context(cafile=certificate)) as producer:
            producer.outcome("x", 1)
        assert set(web.requests) == {("/api/v1/events", "Bearer secret")}


@pytest.mark.parametrize("right_key", [True, False])
def test_curve(tmp_path, right_key):
    public, secret = zmq.curve_keypair()
    (tmp_path / "server.pub").write_bytes((public if right_key else zmq.curve_keypair()[0]) + b"\n")
    (tmp_path / "client.key").write_bytes(zmq.curve_keypair()[1])
    with PullReceiver(secret) as pull:
        producer = Producer(pull.address, curve=Curve(tmp_path / "server.pub", tmp_path / "client.key"))
        producer.outcome("x", 1)
        assert producer.close(5 if right_key else 0.3) == right_key
        assert len(events(pull.read(right_key))) == right_key


@pytest.mark.parametrize("address, options", [
    ("127.0.0.1:1", {}), ("tcp://127.0.0.1", {}), ("kafka://127.0.0.1:1", {}), ("http://a:b@127.0.0.1", {}),
    ("http://127.0.0.1:1", {"tls": ssl.create_default_context()}), ("http://127.0.0.1:1", {"token_file": __file__}),
    ("tcp://127.0.0.1:1", {"curve": Curve(__file__, __file__)})])
def test_wrong_settings_raise_at_construction(address, options):
    with pytest.raises(ValueError):
        Producer(address, **options)
