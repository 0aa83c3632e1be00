"""Generates events. Lines have a fixed width, so that numpy writes millions a second."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

Array = Any  # One row for each event: numbers, or the bytes of a piece of text.

CSV_HEADER = b"model,id,score,version,actual\n"
_CHUNK_BYTES = 2 << 20
_FIRST_TIME = np.datetime64("now", "ms") - np.timedelta64(50, "m")


@functools.cache
def _table(pattern: str, count: int) -> Array:
    return np.array([pattern % value for value in range(count)], dtype="S")


def _bytes(texts: Array) -> Array:
    return texts.view(np.uint8).reshape(len(texts), -1)


def _hash(index: Array, salt: int) -> Array:
    """SplitMix64. All of an event follows from its index, so an outcome can be written far from its prediction."""
    value = (index.astype(np.uint64) + np.uint64(salt << 40)) * np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


def _uniform(index: Array, salt: int) -> Array:
    return (_hash(index, salt) >> np.uint64(11)) / 2.0**53


def _choice(index: Array, salt: int, count: int) -> Array:
    return (_uniform(index, salt) * count).astype(np.int64)


def _digits(values: Array, groups: int) -> Array:
    """Four digits for each group, with leading zeros."""
    return _bytes(_table("%04d", 10_000)[values[:, None] // 10_000 ** np.arange(groups - 1, -1, -1) % 10_000])


def _fraction(values: Array, groups: int) -> list[Array]:
    return [b"0.", _digits((values * 10_000**groups).astype(np.int64), groups)]


def _uuid(index: Array) -> list[Array]:
    text = _bytes(_table("%04x", 1 << 16)[np.stack([_hash(index, 1), _hash(index, 2)], axis=1).view(np.uint16)])
    return [text[:, :8], b"-", text[:, 8:12], b"-", text[:, 12:16], b"-", text[:, 16:20], b"-", text[:, 20:]]


def _lines(count: int, pieces: list[Array]) -> Array:
    return np.hstack([np.broadcast_to(np.frombuffer(piece, np.uint8), (count, len(piece)))
                      if isinstance(piece, bytes) else piece for piece in pieces])


@dataclasses.dataclass(frozen=True)
class Shape:
    """What the events look like. The default is one calibrated binary model, with lines of about 90 bytes."""

    models: int = 1
    classes: int = 2
    version: str = "v7"
    segments: int = 0  # Each has 100 values, from `first_segment_value`.
    first_segment_value: int = 0
    ignored_features: int = 0  # 20 bytes each.
    weights: bool = False
    times: bool = False  # ISO 8601, a millisecond apart from 50 minutes ago, so that they fall in past steps.
    period: tuple[int, int] | None = None  # Unix times in milliseconds, at random between these.
    nested: bool = False  # Where NESTED_FIELDS says.
    bad: bool = False
    csv: bool = False  # Only the columns of CSV_HEADER.

    def predictions(self, index: Array) -> Array:
        if self.csv:
            pieces = [*self._model(index), b",", *_uuid(index), b",", *self._score(index),
                      f",{self.version},\n".encode()]
            return _lines(len(index), pieces)
        name = b',"score":' if self.classes == 2 else b',"scores":'
        score = [b',"response":{"p":', *self._score(index), b"}"] if self.nested else [name, *self._score(index)]
        pieces = [*self._opening(index), *score, f',"version":"{self.version}"'.encode(), *self._extras(index), b"}\n"]
        return _lines(len(index), pieces)

    def outcomes(self, index: Array) -> Array:
        actual = b"[]" if self.bad else _bytes(_table(f"%{len(str(self.classes - 1))}d", self.classes)[
            self._actual(index)])
        if self.csv:
            return _lines(len(index), [*self._model(index), b",", *_uuid(index), b",,,", actual, b"\n"])
        return _lines(len(index), [*self._opening(index), b',"label":' if self.nested else b',"actual":', actual,
                                   b"}\n"])

    def _model(self, index: Array) -> list[Array]:
        return [b"fraud"] if self.models == 1 else [b"m", _digits(index % self.models, 1)]

    def _opening(self, index: Array) -> list[Array]:
        id = [b'"id":"', *_uuid(index), b'"']
        pieces = [b'{"model":"', *self._model(index), b'",', *([b'"request":{', *id, b"}"] if self.nested else id)]
        if self.times:
            pieces += [b',"time":"', _bytes((_FIRST_TIME + index).astype("S23")), b'Z"']
        if self.period:
            start, end = self.period
            pieces += [b',"time":', _digits(start + _choice(index, 9, end - start), 4)[:, 3:]]
        return pieces

    def _probability(self, index: Array) -> Array:
        """Of the positive class, or of the top one."""
        return _uniform(index, 3) ** 4 if self.classes == 2 else 0.5 + 0.49 * _uniform(index, 3)

    def _score(self, index: Array) -> list[Array]:
        if self.bad:
            return [b'"not a number"']
        if self.classes == 2:
            return _fraction(self._probability(index), 3)
        top = self._probability(index)
        scores = _uniform(index[:, None] * self.classes + np.arange(self.classes), 4)
        top_cells = np.arange(len(index)), _choice(index, 5, self.classes)
        scores[top_cells] = 0
        scores *= ((1 - top) / scores.sum(axis=1))[:, None]
        scores[top_cells] = top
        text = _lines(scores.size, [b",", *_fraction(scores.ravel(), 2)]).reshape(len(index), -1)
        return [b"[", text[:, 1:], b"]"]

    def _actual(self, index: Array) -> Array:
        happened = _uniform(index, 6) < self._probability(index)
        if self.classes == 2:
            return happened.astype(np.int64)
        return np.where(happened, _choice(index, 5, self.classes), _choice(index, 7, self.classes))

    def _extras(self, index: Array) -> list[Array]:
        pieces: list[Array] = []
        if self.weights:
            pieces += [b',"weight":1.', _digits(_choice(index, 8, 10_000), 1)]
        for segment in range(self.segments):
            pieces += [b'%s"s%d":"' % (b"," if segment else b',"segments":{', segment),
                       _digits(self.first_segment_value + _choice(index, 10 + segment, 100), 2), b'"']
        if self.segments:
            pieces.append(b"}")
        if self.ignored_features:
            pieces.append(b"".join(b',"feature_%03d":%.3f' % (n, n / 997) for n in range(self.ignored_features)))
        return pieces


NESTED_FIELDS = {"id": "request.id", "score": "response.p", "actual": "label"}


class Events(NamedTuple):
    path: Path
    lines: int

    @property
    def size(self) -> int:
        return self.path.stat().st_size


def _chunks(shape: Shape, index: Array) -> Iterator[slice]:
    rows = max(1, _CHUNK_BYTES // shape.predictions(index[:1]).size)
    return (slice(start, start + rows) for start in range(0, len(index), rows))


def predictions(shape: Shape, first: int, count: int) -> Iterator[bytes]:
    index = np.arange(first, first + count)
    return (shape.predictions(index[chunk]).tobytes() for chunk in _chunks(shape, index))


def pairs(shape: Shape, first: int, count: int, waiting: int) -> Iterator[bytes]:
    """Predictions and outcomes in turn, with `waiting` between them. Outcomes come in another order."""
    waiting = max(1, min(waiting, count))
    index = np.arange(first, first + count)
    random = np.random.default_rng(first)
    answered = np.concatenate([random.permutation(index[at:at + waiting]) for at in range(0, count, waiting)])
    yield from predictions(shape, first, waiting)
    later, early, last = index[waiting:], answered[:count - waiting], answered[count - waiting:]
    for chunk in _chunks(shape, later) if len(later) else ():
        yield np.hstack([shape.predictions(later[chunk]), shape.outcomes(early[chunk])]).tobytes()
    for chunk in _chunks(shape, last):
        yield shape.outcomes(last[chunk]).tobytes()


def write_pairs(folder: Path, count: int, shape: Shape = Shape(), first: int = 0) -> Events:
    """A quarter of the predictions wait at any time."""
    path = folder / f"pairs-{first}-{count}.{'csv' if shape.csv else 'jsonl'}"
    with path.open("wb") as file:
        file.write(CSV_HEADER if shape.csv else b"")
        file.writelines(pairs(shape, first, count, count // 4))
    return Events(path, 2 * count)


def write_predictions(folder: Path, count: int, first: int) -> Events:
    path = folder / "predictions.jsonl"
    with path.open("wb") as file:
        file.writelines(predictions(Shape(), first, count))
    return Events(path, count)
