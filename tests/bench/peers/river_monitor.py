"""The monitor that one would write with River. Used as `recalld_load receive` is: ENDPOINT COUNT."""

import sys

import orjson
import zmq
from river import metrics, utils


def main(endpoint: str, count: int) -> None:
    confusion, auc, log_loss = (utils.Rolling(metric, window_size=1000)
                                for metric in (metrics.ConfusionMatrix(), metrics.ROCAUC(), metrics.LogLoss()))
    waiting: dict[str, float] = {}
    socket = zmq.Context().socket(zmq.PULL)
    socket.bind(endpoint)
    print("ready", flush=True)
    while count > 0:
        for line in socket.recv().splitlines():
            event = orjson.loads(line)
            if "score" in event:
                waiting[event["id"]] = event["score"]
            else:
                score, actual = waiting.pop(event["id"]), bool(event["actual"])
                confusion.update(actual, score >= 0.5)
                auc.update(actual, score)
                log_loss.update(actual, score)
            count -= 1
    print("done", flush=True)  # Before the interpreter's slow exit, which is no part of the work.


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
