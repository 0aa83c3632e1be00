"""Turns the columns of a batch (lists, arrays, series, data frames) into rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any

from ._encode import Fields


def _column(values: Any) -> list[Any] | None:
    """The values by position, or None for a single value, which every row shares."""
    if hasattr(values, "columns"):
        values = values.to_numpy()
    if getattr(values, "shape", ())[1:] == (1,):
        values = values[:, 0]
    if hasattr(values, "tolist"):
        values = values.tolist()
    if isinstance(values, (str, bytes, Mapping)) or not isinstance(values, Iterable):
        return None
    return list(values)


def _spread(values: Any, column: list[Any] | None, count: int) -> Iterable[Any]:
    if column is None:
        return repeat(values, count)
    if len(column) != count:
        raise ValueError(f"a batch has columns of {count} and of {len(column)} rows")
    return column


def _segment_rows(segments: Any, count: int) -> Any:
    if not (isinstance(segments, Mapping) or hasattr(segments, "columns")):
        return segments
    columns = [_spread(values, _column(values), count) for _, values in segments.items()]
    return [dict(zip(segments.keys(), row)) for row in zip(*columns)] or None


def row_count(batch: Fields) -> int:
    """How many events a batch stands for, even a malformed one."""
    for values in (batch.id, batch.score, batch.predicted, batch.actual):
        try:
            if not isinstance(values, (str, bytes)):
                return len(values)
        except Exception:
            continue
    return 1


def rows(batch: Fields) -> Iterator[tuple[Any, ...]]:
    """The arguments of `encode` for each row. Raises before the first if the columns differ in length."""
    columns = Fields(*map(_column, batch._replace(classes=None, segments=None)))
    count = next((len(column) for column in columns if column is not None), 1)
    classes = getattr(batch.score, "columns", None) if batch.classes is None else batch.classes
    batch = batch._replace(classes=_column(classes))
    columns = columns._replace(segments=_column(_segment_rows(batch.segments, count)))
    if columns.segments is None:
        batch = batch._replace(segments=None)
    return zip(*[_spread(values, column, count) for values, column in zip(batch, columns)])
