"""Against librdkafka's mock cluster, which speaks the real protocol on loopback."""

import json

import pytest

from recalld import Producer
from receivers import run_script

kafka = pytest.importorskip("confluent_kafka")


@pytest.fixture
def brokers():
    host = kafka.Producer({"test.mock.num.brokers": 1})
    broker, = host.list_topics("events", timeout=10).brokers.values()
    yield f"{broker.host}:{broker.port}"


def consume(brokers, count):
    consumer = kafka.Consumer({"bootstrap.servers": brokers, "group.id": "test", "enable.auto.commit": False})
    partitions = consumer.list_topics("events", timeout=10).topics["events"].partitions
    consumer.assign([kafka.TopicPartition("events", partition, 0) for partition in partitions])
    records = consumer.consume(count, 10)
    consumer.close()
    return records


def test_records_are_keyed_by_id_and_placed_as_java_would(brokers):
    java = kafka.Producer({"bootstrap.servers": brokers, "partitioner": "murmur2"})
    for id in range(50):
        java.produce("events", json.dumps({"id": str(id), "actual": 1}), str(id))
    assert java.flush(10) == 0
    with Producer(f"kafka://{brokers}/events") as producer:
        producer.predictions(range(50), 0.5)
    records = consume(brokers, 100)
    assert len(records) == 100
    assert len({(record.key(), record.partition()) for record in records}) == 50
    for record in records:
        id = record.key().decode()
        assert json.loads(record.value()) in ({"id": id, "score": 0.5}, {"id": id, "actual": 1})


def test_a_refused_record_is_dropped_alone(brokers):
    with Producer(f"kafka://{brokers}/events", kafka={"message.max.bytes": 1000}) as producer:
        producer.outcomes(["x" * 2000, "y"], 1)
    assert producer.dropped == 1
    assert consume(brokers, 1)[0].key() == b"y"


def test_a_fork_leaves_its_parents_client_alone(brokers):
    run_script("""
        import os, sys, recalld
        producer = recalld.Producer(sys.argv[1])
        producer.outcome("parent", 1)
        producer.flush()
        if os.fork() == 0:
            producer.outcome("child", 1)
            sys.exit()
        assert os.wait()[1] == 0
    """, f"kafka://{brokers}/events")
    assert {record.key() for record in consume(brokers, 2)} == {b"parent", b"child"}
