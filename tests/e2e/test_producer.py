"""The Python producer and the real daemon understand each other."""

import sys

import pandas as pd
import pytest
import zmq

from harness import ROOT, free_endpoint
from oracle import Truth
from streams import binary, multiclass

sys.path.insert(0, str(ROOT / "deploy" / "python"))

from recalld import Curve, Producer  # noqa: E402

EXAMPLES = binary(2_000)


def stream(address, **options):
    with Producer(address, model="fraud", version="v1", timeout=30, **options) as producer:
        for n, example in enumerate(EXAMPLES):
            producer.prediction(n, example["score"])
        for n, example in enumerate(EXAMPLES):
            producer.outcome(n, example["actual"])
    assert producer.dropped == 0


def assert_all_arrived(daemon):
    metrics = daemon.wait_for_events(2 * len(EXAMPLES))
    Truth(EXAMPLES).check(metrics, model="fraud", version="v1")
    assert metrics.total("recalld_lost_messages_total") == metrics.total("recalld_rejected_events_total") == 0


@pytest.mark.parametrize("target", ["endpoint", "url"])
def test_single_events(daemon, target):
    stream(getattr(daemon, target))
    assert_all_arrived(daemon)


def test_http_with_a_token(serve, save):
    token_file = str(save("token", "a-token-made-up-for-this-test\n"))
    daemon = serve({"defaults": {"windows": ["all"]}, "security": {"token_file": token_file}})
    stream(daemon.url, token_file=token_file)
    assert_all_arrived(daemon)


def test_zeromq_with_curve(serve, save):
    (server_public, server_secret), (public, secret) = zmq.curve_keypair(), zmq.curve_keypair()
    endpoint = free_endpoint()
    daemon = serve({"defaults": {"windows": ["all"]}, "inputs": [{
        "zmq_pull": endpoint, "curve_secret_key_file": str(save("server.key", server_secret)),
        "curve_client_keys_file": str(save("clients", public))}]})
    stream(endpoint, curve=Curve(save("server.pub", server_public), save("client.key", secret)))
    assert_all_arrived(daemon)


def test_kafka(kafka, serve):
    cluster = kafka(3, "events")
    stream(f"kafka://{cluster.address}/events")
    assert_all_arrived(serve(cluster.input("events")))


def test_batches_take_numpy_and_pandas_values_as_they_are(daemon):
    classes = ["cat", "dog", "fish"]
    examples = multiclass(1_000, classes)
    scores = pd.DataFrame(example["scores"] for example in examples)
    with Producer(daemon.endpoint, timeout=30) as producer:
        producer.predictions(scores.index, scores.to_numpy(), classes=scores.columns, segments={"shop": "north"})
        producer.outcomes(scores.index.to_numpy(), pd.Series([example["actual"] for example in examples]))
    metrics = daemon.wait_for_events(2_000)
    Truth(examples, classes).check(metrics)
    assert metrics.figure("segment_window_examples", segment="shop", value="north") == 1_000


def test_what_the_producer_drops_shows_as_loss(daemon):
    with Producer(daemon.endpoint, max_queue_bytes=1_000, timeout=30) as producer:
        producer.prediction("first", 0.9)
        assert producer.flush()
        for n in range(5_000):
            producer.prediction(n, 0.9)
    assert producer.dropped > 0
    daemon.wait_for_events(5_001 - producer.dropped)
    daemon.wait_until(lambda page: page.total("recalld_lost_messages_total") == producer.dropped)
