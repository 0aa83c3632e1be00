"""Ingest from librdkafka's mock cluster, beside a bare consume loop."""

from functools import partial

import load
import report
from harness import Bench, BenchError, measure
from inputs import Events, write_pairs


def _bare_loop(bench: Bench, brokers: str, events: Events) -> load.Result:
    loop = measure(bench.load, "kafka-consume", brokers, load.TOPIC, events.lines)
    records, seconds = map(float, loop.output.split())
    if records != events.lines:
        raise BenchError(f"the bare loop read {records:,.0f} records of {events.lines:,}")
    return load.Result(records, events.size, seconds)


def _daemon(bench: Bench, brokers: str, events: Events) -> load.Result:
    with bench.scratch() as scratch:
        return load.consume(scratch, brokers, events)


def run(bench: Bench) -> None:
    events = write_pairs(bench.folder, bench.size(500_000))
    with load.kafka_topic(bench, events) as brokers:
        results = load.medians({"Bare consume loop": partial(_bare_loop, bench, brokers, events),
                                "recalld": partial(_daemon, bench, brokers, events)})
    report.table(f"Kafka (mock cluster): {events.lines:,} records", "Consumer", "Events/s")
    for name, result in results.items():
        report.row(name, report.rate(result.rate))
    report.targets()
    report.at_least("Speed, against the bare loop", results["recalld"].rate / results["Bare consume loop"].rate, 0.7)
