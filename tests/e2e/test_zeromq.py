import contextlib
import gzip
import subprocess

import pytest
import zmq
from pytest import approx

from harness import ALL, Metrics, free_endpoint, json_lines, wait_for
from oracle import Truth
from streams import apart, binary, mixed, multiclass

EXAMPLE = {"score": 0.9, "actual": 1}
LINE = json_lines([EXAMPLE])
UNREAD = "recalld_unread_at_stop_bytes_total"
OVERSIZED = b" " * (17 << 20)


def subscriber_config(endpoint, **settings):
    return {"defaults": {"windows": ["all"]}, "inputs": [{"zmq_sub": endpoint, **settings}]}


def await_subscriber(publisher, endpoint):
    """An XPUB socket shows when a subscription has arrived; anything published earlier would be dropped."""
    publisher.bind(endpoint)
    assert publisher.recv().startswith(b"\x01")
    return publisher


def repeat_until_counted(daemon, socket):
    """What is sent while a link is being restored may be lost."""
    def counted():
        socket.send(LINE)
        return daemon.metrics().figure("window_examples")

    wait_for(counted)


def test_predictions_and_outcomes_meet_across_transports(daemon, push):
    examples = binary(3_000)
    predictions, outcomes = apart(examples)
    batched, single = push(daemon.endpoint), push(daemon.endpoint)
    for start in range(0, len(predictions), 256):
        batched.send(json_lines(predictions[start:start + 256]))
    for outcome in outcomes[:2_000]:
        single.send_json(outcome)
    daemon.post(outcomes[2_000:])
    Truth(examples).check(daemon.wait_for_events(6_000))


def test_a_subscriber_reads_only_its_topics_in_either_framing(serve, zmq_socket):
    endpoint = free_endpoint()
    daemon = serve(subscriber_config(endpoint, topics=["fraud"], model="cards"))
    publisher = await_subscriber(zmq_socket(zmq.XPUB), endpoint)
    publisher.send_multipart([b"other", LINE * 10])
    publisher.send_multipart([b"fraud", LINE])
    publisher.send(b"fraud " + LINE)
    metrics = daemon.wait_for_events(2)
    assert metrics.figure("window_examples", model="cards") == 2
    assert metrics.total("recalld_rejected_events_total") == 0


def test_several_inputs_feed_one_join(serve, zmq_socket, push):
    pull, sub = free_endpoint(), free_endpoint()
    daemon = serve({"defaults": {"windows": ["all"]},
                    "inputs": [{"zmq_pull": pull}, {"zmq_sub": sub, "fields": {"actual": "truth"}}]})
    push(pull).send_json({"id": 1, "score": 0.9})
    await_subscriber(zmq_socket(zmq.XPUB), sub).send_json({"id": 1, "truth": 1})
    assert daemon.wait_for_events(2).figure("recall") == 1


def test_a_subscriber_follows_a_publisher_that_restarts(serve):
    endpoint = free_endpoint()
    daemon = serve(subscriber_config(endpoint))
    for count in (1, 2):
        # Only the end of its context guarantees that a socket has let go of its port.
        with zmq.Context() as context, context.socket(zmq.XPUB) as publisher:
            publisher.linger, publisher.rcvtimeo = 0, 20_000
            await_subscriber(publisher, endpoint).send(LINE)
            daemon.wait_for_events(count)


def test_a_subscriber_recovers_from_an_oversized_frame(serve, zmq_socket):
    endpoint = free_endpoint()
    daemon = serve(subscriber_config(endpoint))
    publisher = await_subscriber(zmq_socket(zmq.XPUB), endpoint)
    publisher.send(OVERSIZED)
    repeat_until_counted(daemon, publisher)


def test_a_pull_socket_recovers_from_an_oversized_frame(daemon, push):
    socket = push(daemon.endpoint)
    socket.send(OVERSIZED)
    repeat_until_counted(daemon, socket)


def test_a_gap_in_seq_is_loss_and_a_restart_is_not(daemon, push):
    socket = push(daemon.endpoint)
    for seq in (1, 2, 6, 7, 1, 2):
        socket.send_json({**EXAMPLE, "source": "web-1", "seq": seq})
    socket.send_json({"source": "web-1", "seq": 5})
    socket.send_json({**EXAMPLE, "source": "web-2", "seq": 1})
    metrics = daemon.wait_for_events(7)
    assert metrics.value("recalld_lost_messages_total", source="web-1") == 3 + 2
    assert metrics.value("recalld_lost_messages_total", source="web-2") == 0
    assert metrics.total("recalld_rejected_events_total") == 0


def test_recall_reaches_prometheus(daemon, push, prometheus):
    examples = binary(2_000, model="fraud")
    push(daemon.endpoint).send(json_lines(mixed(examples)))
    daemon.wait_for_events(4_000)
    server = prometheus([daemon.address])
    [series] = wait_for(lambda: server.query('classifier_recall{model="fraud",window="all"}'))
    assert float(series["value"][1]) == approx(Truth(examples).figures["recall"])


def test_promtool_finds_nothing_to_mend(serve):
    daemon = serve(ALL + "models: {fraud: {costs: {1: {0: 10}}}}")
    for version in ("v1", "v2"):
        daemon.post(mixed(binary(500, model="fraud", version=version, segments={"country": "DE"})))
    daemon.post([*multiclass(500, ["cat", "dog", "fish"]), "not JSON", {"source": "web", "seq": 1}])
    result = subprocess.run(["promtool", "check", "metrics"], input=daemon.get("/metrics"),
                            capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_a_scrape_is_typed_and_compressed_on_request(daemon):
    reply = daemon.request("GET", "/metrics", headers={"Accept-Encoding": "gzip"})
    assert reply.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    assert reply.headers["Content-Encoding"] == "gzip"
    metrics = Metrics(gzip.decompress(reply.body).decode())
    assert metrics.value("recalld_build_info") == 1
    assert metrics.value("process_resident_memory_bytes") > 0


def test_the_demo_fills_its_windows(serve):
    demo = serve(command="demo")
    metrics = demo.wait_until(lambda page: all(
        page.select("classifier_recall", model=model, window="1m") for model in ("fraud", "spam", "pets")))
    assert metrics.total("recalld_rejected_events_total") == 0
    demo.wait_for_log(demo.address)


def test_a_peer_that_is_ahead_is_held_back_by_bytes_and_loses_nothing(serve, volume, push):
    disk = volume(16)
    daemon = serve(ALL + "limits: {queued_bytes: 8MiB, queue_size: 1KiB}", volume=disk)
    disk.fill()
    socket = push(daemon.endpoint, sndhwm=1, sndtimeo=1_000, sndbuf=1 << 16)
    frame = LINE + b" " * (1 << 20)
    sent = 0
    with pytest.raises(zmq.Again):
        while sent < 200:
            socket.send(frame)
            sent += 1
    # The kernel's buffers hold some, too.
    assert sent < 50
    disk.free()
    daemon.wait_for_events(sent)


def test_what_a_stop_leaves_unread_is_counted(serve, push):
    daemon = serve(ALL + "limits: {queued_messages: 2}")
    assert daemon.wait_until(lambda page: page.value(UNREAD) is not None).value(UNREAD) == 0
    socket = push(daemon.endpoint, sndhwm=4, sndtimeo=100)
    frame = LINE * 20_000
    socket.send(frame)
    daemon.wait_for_events(20_000)
    daemon.process.terminate()
    while daemon.process.poll() is None:
        with contextlib.suppress(zmq.Again):
            socket.send(frame)
    assert daemon.wait() == 0
    daemon.start()
    unread = daemon.wait_until(lambda page: page.value(UNREAD)).value(UNREAD)
    assert f"at least {unread:.0f} bytes" in daemon.log
