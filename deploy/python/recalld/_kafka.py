"""One Kafka record per event, keyed by id so that a prediction and its outcome reach the same shard."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ._transport import Event, Refused, Transport, Unavailable

_DEFAULTS = {
    "partitioner": "murmur2_random",  # Java's, which most other producers of outcomes use.
    "enable.idempotence": True,  # A retry must not overtake a correction.
    "message.timeout.ms": 0,  # An outage fills our queue, as with the other transports.
}


class KafkaTransport(Transport):
    def __init__(self, address: str, properties: Mapping[str, Any] | None) -> None:
        super().__init__(address)
        parts = re.fullmatch(r"kafka://([^/]+)/([\w.-]+)", address)
        if not parts:
            raise ValueError(f"{address!r} is not a Kafka address: expected kafka://HOST:PORT[,HOST:PORT...]/TOPIC")
        try:
            import confluent_kafka
        except ImportError as error:
            raise ImportError("sending to Kafka needs the confluent-kafka package") from error
        self._library = confluent_kafka
        self._properties = {"bootstrap.servers": parts[1], **_DEFAULTS, **(properties or {})}
        self._topic = parts[2]

    def open(self, source: str) -> None:
        self._client = self._library.Producer(self._properties)
        self._errors: list[str] = []
        self._in_flight = False

    def send(self, events: list[Event]) -> None:
        # A batch that is offered again is already with the client, which does its own retries.
        if not self._in_flight:
            self._errors.clear()
            for id, text in events:
                self._produce(id, text)
        self._in_flight = self._client.flush(0.5) > 0
        if self._in_flight:
            raise Unavailable("the brokers have not acknowledged the last batch")
        if self._errors:
            raise Refused(self._errors[0], len(self._errors))

    def _produce(self, id: str | None, text: str) -> None:
        try:
            self._client.produce(self._topic, "{" + text + "}", id, on_delivery=self._on_delivery)
        except (self._library.KafkaException, BufferError, UnicodeError) as error:
            self._errors.append(str(error))

    def _on_delivery(self, error: object, record: object) -> None:
        if error is not None:
            self._errors.append(str(error))

    def skip(self, count: int) -> None:
        """Records are not numbered: each shard sees only its share, and would count the rest as lost."""

    def close(self, timeout: float) -> None:
        del self._client
