"""Ingest from librdkafka's mock cluster, beside a bare consume loop."""

import load
import report
from harness import Bench, BenchError, measure
from inputs import write_pairs


def run(bench: Bench) -> None:
    events = write_pairs(bench.folder, bench.size(500_000))
    with load.kafka_topic(bench, events) as brokers:
        loop = measure(bench.load, "kafka-consume", brokers, load.TOPIC, events.lines)
        records, seconds = map(float, loop.output.split())
        if records != events.lines:
            raise BenchError(f"the bare loop read {records:,.0f} records of {events.lines:,}")
        ours = load.consume(bench, brokers, events)
    report.table(f"Kafka (mock cluster): {events.lines:,} records", "Consumer", "Events/s")
    report.row("Bare consume loop", report.rate(records / seconds))
    report.row("recalld", report.rate(ours.rate))
    report.targets()
    report.at_least("Speed, against the bare loop", ours.rate * seconds / records, 0.7)
