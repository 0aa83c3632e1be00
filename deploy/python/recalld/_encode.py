"""Values to lines of JSON. numpy and pandas are recognised by their methods, so neither is a dependency."""

from __future__ import annotations

import datetime
import decimal
import enum
import json.encoder
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

_JSON_TYPES = (str, int, float, bool, type(None), list, dict)

quote: Callable[[str], str] = getattr(json.encoder, "encode_basestring_ascii")  # Missing from older type stubs.


def plain(value: Any) -> Any:
    """The nearest value that JSON can hold, or None for one that stands for a missing value."""
    if type(value) in _JSON_TYPES:
        return None if value != value else value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, (float, decimal.Decimal)):
        return plain(float(value))
    if isinstance(value, tuple):
        return list(value)
    return str(value)


_dumps = json.JSONEncoder(separators=(",", ":"), default=plain).encode


def _json(value: Any) -> str:
    # Setting up the general encoder costs more than a whole event may.
    if type(value) is str:
        return quote(value)
    if type(value) is int or type(value) is float and value - value == 0:
        return repr(value)
    value = plain(value)
    return _json(value) if type(value) in (str, int) else _dumps(value)


def _object(pairs: Any) -> str:
    return "{" + ",".join([f"{quote(str(name))}:{_json(value)}" for name, value in pairs]) + "}"


def _scores(score: Any, classes: Any) -> str:
    """A score of any shape as a `score` or `scores` field."""
    if type(score) is not list:
        if isinstance(score, Mapping):
            return ',"scores":' + _object(score.items())
        if classes is None and hasattr(score, "keys"):  # A data frame's columns, or the index of a series.
            classes = score.keys()
        score = plain(score.to_numpy() if hasattr(score, "columns") else score)
    # One row of predict_proba comes as [[p, q]], and of a sigmoid output as [[p]].
    while isinstance(score, list) and len(score) == 1 and not isinstance(score[0], dict):
        score = score[0]
    if not isinstance(score, list):
        return ',"score":' + _json(score)
    if classes is None:
        return ',"scores":[' + ",".join(map(_json, score)) + "]"
    if len(classes) != len(score):
        raise ValueError(f"{len(score)} scores for {len(classes)} classes")
    return ',"scores":' + _object(zip(classes, score))


def _joined_id(parts: list[str | None]) -> str | None:
    """Spelled as the daemon spells an id that `fields` makes of several."""
    texts = [part.replace("\\", "\\\\").replace("|", "\\|") for part in parts if part]
    if texts and len(texts) < len(parts):
        raise ValueError(f"a part of the id {parts} is missing")
    return parts[0] if len(parts) == 1 else "|".join(texts) or None


def id_text(id: Any) -> str | None:
    """The one spelling of an id, which is also its Kafka key."""
    id = plain(id)
    if type(id) is list:
        return _joined_id([id_text(part) for part in id])
    # pandas turns a column of integers into floats as soon as one is missing.
    if type(id) is float and id.is_integer():
        id = int(id)
    return None if id is None else str(id)


class Fields(NamedTuple):
    """The arguments of `encode`, by name."""

    model: Any = None
    id: Any = None
    score: Any = None
    classes: Any = None
    predicted: Any = None
    confidence: Any = None
    actual: Any = None
    weight: Any = None
    version: Any = None
    segments: Any = None
    time: Any = None


def encode(model: Any, id: Any, score: Any, classes: Any, predicted: Any, confidence: Any, actual: Any, weight: Any,
           version: Any, segments: Any, time: Any) -> tuple[str | None, str]:
    """An event's id and its fields as ASCII JSON, without braces, so that a transport can add to them."""
    if type(id) is not str:
        id = id_text(id)
    text = "" if model is None else f',"model":{_json(model)}'
    if id is not None:
        text = f'{text},"id":{quote(id)}'
    if isinstance(score, float) and score - score == 0:
        text = f'{text},"score":{float(score)!r}'
    elif score is not None:
        text += _scores(score, classes)
    if predicted is not None:
        text += _optional("predicted", predicted)
    if confidence is not None:
        text += _optional("confidence", confidence)
    # An outcome that is not known yet still needs its field, or the daemon could not tell what the line is.
    if actual is not None or score is None and predicted is None:
        text = f'{text},"actual":{_json(actual)}'
    if weight is not None:
        text += _optional("weight", weight)
    if version is not None:
        text += _optional("version", version)
    if segments is not None:
        text += ',"segments":' + _object(pair for pair in segments.items() if plain(pair[1]) is not None)
    if time is not None:
        text += _optional("time", time)
    return id, text[1:]


def _optional(name: str, value: Any) -> str:
    text = _json(value)
    return "" if text == "null" else f',"{name}":{text}'
