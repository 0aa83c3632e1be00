"""Apache Kafka on loopback: a controller and two brokers, each a process of its own."""

import contextlib
import json
import subprocess
from pathlib import Path

from confluent_kafka import KafkaException, Producer
from confluent_kafka.admin import AdminClient, NewTopic

from harness import BUILD, free_port, wait_for
from kafka_cluster import KafkaClients

JAVA = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{BUILD}/interop/java/*"]
USER, PASSWORD = "recalld", "a-password-made-up-for-these-tests"
BROKERS = (1, 2)
CONTROLLER = 9


class ApacheKafka(KafkaClients):
    """`address` is in plain text. `tls_address` wants a client certificate, and `sasl_address` a login over TLS."""

    def __init__(self, folder):
        self.folder = folder
        self.certificate, self.key = folder / "tls.crt", folder / "tls.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=kafka", "-days", "1",
                        "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", self.key, "-out", self.certificate],
                       check=True, capture_output=True)
        (folder / "keystore.pem").write_text(self.key.read_text() + self.certificate.read_text())
        self._controller = f"127.0.0.1:{free_port()}"
        self._listeners = {node: {name: f"127.0.0.1:{free_port()}" for name in ("PLAINTEXT", "SSL", "SASL_SSL")}
                           for node in BROKERS}
        self.address, self.tls_address, self.sasl_address = (
            ",".join(self._listeners[node][name] for node in BROKERS) for name in ("PLAINTEXT", "SSL", "SASL_SSL"))
        self._processes = {}
        self._admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})

    def start(self):
        for node in (CONTROLLER, *BROKERS):
            settings = self._settings(node)
            self._config(node).write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
            subprocess.run([*JAVA, "kafka.tools.StorageTool", "format", "-c", self._config(node),
                            "-t", "recalld-interop-testsQ", "--add-scram",
                            f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"], check=True, capture_output=True)
        self.start_nodes(CONTROLLER, *BROKERS)

    def start_nodes(self, *nodes):
        for node in nodes:
            with (self.folder / f"{node}.log").open("ab") as log:
                self._processes[node] = subprocess.Popen([*JAVA, "kafka.Kafka", self._config(node)],
                                                         stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self._wait_for(lambda cluster: len(cluster.brokers) == len(BROKERS) and all(
            len(partition.isrs) == len(partition.replicas) and partition.leader > 0
            for topic in cluster.topics.values() for partition in topic.partitions.values()))

    def kill(self, node):
        process = self._processes.pop(node)
        process.kill()
        process.wait()

    def revive(self):
        self.start_nodes(*(node for node in BROKERS if node not in self._processes))

    def close(self):
        for node in list(self._processes):
            self.kill(node)

    def create(self, topic, partitions, replicas=2, **config):
        """In a setting's name, an underscore stands for a dot."""
        settings = {name.replace("_", "."): str(value) for name, value in config.items()}
        self._admin.create_topics([NewTopic(topic, partitions, replicas, config=settings)])[topic].result(60)
        self._wait_for(lambda cluster: topic in cluster.topics and all(
            partition.leader > 0 for partition in cluster.topics[topic].partitions.values()))
        return topic

    def delete(self, topic):
        self._admin.delete_topics([topic], operation_timeout=30)[topic].result(60)
        self._wait_for(lambda cluster: topic not in cluster.topics)

    def producer(self):
        """One that outlasts a broker, and repeats nothing."""
        return Producer({"bootstrap.servers": self.address, "enable.idempotence": True, "log_level": 0,
                         "partitioner": "murmur2_random"})

    @contextlib.contextmanager
    def java_client(self):
        with (self.folder / "client.log").open("ab") as log, subprocess.Popen(
                [*JAVA, Path(__file__).with_name("Client.java"), self.address],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True) as process:
            yield JavaClient(process)

    def _wait_for(self, condition):
        def holds():
            for node, process in self._processes.items():
                assert process.poll() is None, (self.folder / f"{node}.log").read_text()[-5000:]
            with contextlib.suppress(KafkaException):
                return condition(self._admin.list_topics(timeout=2))

        wait_for(holds, timeout=120)

    def _config(self, node):
        return self.folder / f"{node}.properties"

    def _settings(self, node):
        listeners = self._listeners.get(node, {"CONTROLLER": self._controller})
        login = "org.apache.kafka.common.security"
        return {
            "node.id": node,
            "process.roles": "controller" if node == CONTROLLER else "broker",
            "controller.quorum.voters": f"{CONTROLLER}@{self._controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(f"{name}://{address}" for name, address in listeners.items()),
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL",
            "log.dirs": self.folder / f"data-{node}",
            "auto.create.topics.enable": "false",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 2,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 2,
            "transaction.state.log.min.isr": 1,
            "log.cleaner.backoff.ms": 500,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "keystore.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.certificate,
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.sasl_ssl.plain.sasl.jaas.config":
                f'{login}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";',
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": f"{login}.scram.ScramLoginModule required;",
        }


class JavaClient:
    """Drives Client.java."""

    def __init__(self, process):
        self._process = process

    def do(self, *words):
        print(*words, sep="\t", file=self._process.stdin, flush=True)
        assert self._process.stdout.readline() == "ok\n"

    def transact(self, topic, events, end):
        """`end` is "commit", "abort", or "flush" to leave the transaction open."""
        self.do("begin")
        for number, event in enumerate(events):
            self.do("send", topic, event.get("id", number), json.dumps(event))
        self.do("flush")
        self.do(end)
