"""librdkafka's mock cluster on loopback, with kcat as a client that shares no code of ours."""

import contextlib
import json
import signal
import subprocess

from harness import BUILD


class KafkaClients:
    """For any cluster that has an `address`."""

    def produce(self, topic, events, partitioner="murmur2_random"):
        """Events are keyed by id. Text goes as it is; it and events with no id are spread by their position."""
        records = (f"{event.get('id', n)}\t{json.dumps(event)}\n" if isinstance(event, dict) else f"{n}\t{event}\n"
                   for n, event in enumerate(events))
        self.kcat(topic, "-P", "-K", "\t", "-X", f"partitioner={partitioner}", input="".join(records))

    def partitions_by_key(self, topic):
        return dict(line.split() for line in self.kcat(topic, "-C", "-e", "-q", "-f", "%k %p\n").splitlines())

    def input(self, *topics, **settings):
        """A daemon's config for reading these topics."""
        return {"defaults": {"windows": ["all", "1h"]},
                "inputs": [{"kafka": self.address, "topics": list(topics), **settings}]}

    def kcat(self, topic, *args, input=""):
        return subprocess.run(["kcat", "-b", self.address, "-t", topic, *args],
                              input=input, stdout=subprocess.PIPE, text=True, check=True, timeout=60).stdout


class KafkaCluster(KafkaClients):
    def __init__(self, partitions, *topics):
        self._process = subprocess.Popen(
            [BUILD / "recalld_load", "kafka-broker", str(partitions), *topics],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.address = self._process.stdout.readline().strip()
        assert self.address, "the mock cluster did not start"

    def close(self):
        try:
            self._process.communicate(timeout=20)
        finally:
            self._process.kill()

    def switch(self, state):
        """`state` is "down", "up" or "leader TOPIC PARTITION BROKER", where the broker is 1, or -1 for none."""
        print(state, file=self._process.stdin, flush=True)
        assert self._process.stdout.readline() == "ok\n"

    @contextlib.contextmanager
    def frozen(self):
        """Its connections stay open, and nothing is answered."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)
