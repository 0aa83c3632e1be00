"""What the Python package costs a model server."""

import importlib
import sys
import time
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np

import report
from harness import HERE, Bench
from serve import check_counted, serve


def _calls(producer: Any, count: int) -> dict[str, Callable[[], object]]:
    ids = [str(uuid.uuid4()) for _ in range(3 * count)]
    single, segmented, batched = ids[:count], ids[count:2 * count], ids[2 * count:]
    positive = np.random.default_rng(0).random(count)
    scores, probabilities = positive.tolist(), np.stack([1 - positive, positive], axis=1)
    actual = (positive > 0.5).astype(int)
    labels = actual.tolist()
    return {
        "prediction": lambda: [producer.prediction(id, score) for id, score in zip(single, scores)],
        "outcome": lambda: [producer.outcome(id, label) for id, label in zip(single, labels)],
        "prediction with 2 segments": lambda: [producer.prediction(id, score, segments={"country": "DE", "app": "web"})
                                               for id, score in zip(segmented, scores)],
        "predictions, per row of predict_proba": lambda: producer.predictions(batched, probabilities),
        "outcomes, per row": lambda: producer.outcomes(batched, actual),
    }


def run(bench: Bench) -> None:
    sys.path.insert(0, str(HERE.parents[1] / "deploy" / "python"))
    package = importlib.import_module("recalld")
    count = bench.size(100_000)
    report.table(f"Python producer over ZeroMQ: CPU per event, of {count:,}", "Call", "Calling thread", "All threads")
    costs = {}
    with serve(bench) as daemon, package.Producer(daemon.endpoint, model="fraud", version="v7") as producer:
        for name, call in _calls(producer, count).items():
            thread, process = time.thread_time(), time.process_time()
            call()
            costs[name] = (time.thread_time() - thread) / count * 1e6
            producer.flush()
            overall = (time.process_time() - process) / count * 1e6
            report.row(name, report.number(costs[name], " µs"), report.number(overall, " µs"))
        daemon.wait_for(count * len(costs))
        check_counted(daemon.metrics(), count * len(costs))
    report.targets()
    for name in ("prediction", "outcome"):
        report.at_most(f"A call of {name}", costs[name], 3, " µs")
