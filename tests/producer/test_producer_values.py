"""What each kind of argument becomes on the wire."""

import datetime
import uuid

import numpy as np
import pandas as pd
import pytest

from recalld import Producer
from receivers import events, lost


@pytest.fixture
def sent(web):
    def call(method, *arguments, dropped=0, **keywords):
        with Producer(web.address) as producer:
            getattr(producer, method)(*arguments, **keywords)
        assert producer.dropped == lost(web.lines) == dropped
        return events(web.lines)
    return call


@pytest.mark.parametrize("score, classes, expected", [
    (0.1 + 0.2, None, {"score": 0.1 + 0.2}),
    (np.float64(0.25), None, {"score": 0.25}),
    (np.float32(0.25), None, {"score": 0.25}),
    (np.array([[0.25]]), None, {"score": 0.25}),
    (np.array([[0.25, 0.75]]), None, {"scores": [0.25, 0.75]}),
    ((0.25, 0.75), np.array(["no", "yes"]), {"scores": {"no": 0.25, "yes": 0.75}}),
    ({np.int64(3): np.float32(0.25), 4: 0.75}, None, {"scores": {"3": 0.25, "4": 0.75}}),
    (pd.Series({"a": 0.25, "b": 0.75}), None, {"scores": {"a": 0.25, "b": 0.75}}),
    (pd.DataFrame({"a": [0.25], "b": [0.75]}), None, {"scores": {"a": 0.25, "b": 0.75}}),
    ([{"label": "a", "score": 1.0}], None, {"scores": [{"label": "a", "score": 1.0}]}),
])
def test_scores_of_any_shape(sent, score, classes, expected):
    assert sent("prediction", "x", score, classes=classes) == [{"id": "x", **expected}]


@pytest.mark.parametrize("id, text", [(7, "7"), (np.int64(7), "7"), (7.0, "7"), (2**70, str(2**70)), (b"a", "a"),
                                      (uuid.UUID(int=1), str(uuid.UUID(int=1))), ('é"\n', 'é"\n')])
def test_an_id_has_one_spelling(sent, id, text):
    assert sent("outcome", id, np.bool_(True)) == [{"id": text, "actual": True}]


@pytest.mark.parametrize("missing", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT])
def test_a_missing_outcome_is_null(sent, missing):
    assert sent("outcome", "x", missing, weight=missing, time=missing) == [{"id": "x", "actual": None}]


def test_every_field(sent):
    fields = dict(predicted=0, confidence=0.5, actual=0, weight=2, version="v1", segments={"a": "b"}, model="m")
    assert sent("prediction", None, time=datetime.date(2024, 3, 4), **fields) == [{**fields, "time": "2024-03-04"}]


def test_a_batch_is_read_by_position(sent):
    frame = pd.DataFrame({"id": [1, 2], "country": ["DE", None], "y": pd.array([1, None], dtype="Int64"),
                          "at": pd.to_datetime(["2024-03-04T05:06:07Z", None])}, index=[9, 3])
    assert sent("predictions", frame.id, np.array([[0.25, 0.75], [1, 0]]), classes=np.array([0, 1]), version="v1",
                actual=frame.y, segments=frame[["country"]], time=frame["at"]) == [
        {"id": "1", "scores": {"0": 0.25, "1": 0.75}, "actual": 1, "version": "v1", "segments": {"country": "DE"},
         "time": "2024-03-04T05:06:07+00:00"},
        {"id": "2", "scores": {"0": 1, "1": 0}, "actual": None, "version": "v1", "segments": {}}]


def test_a_data_frame_names_its_classes(sent):
    assert sent("predictions", None, pd.DataFrame({"a": [0.25], "b": [0.75]}), segments={"site": "x"}) == [
        {"scores": {"a": 0.25, "b": 0.75}, "segments": {"site": "x"}}]


def test_a_single_column_is_one_value_per_row(sent):
    assert sent("outcomes", iter("ab"), np.array([[1], [0]])) == [{"id": "a", "actual": 1}, {"id": "b", "actual": 0}]


def test_models_and_segments_may_differ_by_row(sent):
    assert sent("predictions", None, [0, 1], model=np.array(["a", "b"]), segments=pd.Series([{"s": 1}, {"s": 2}])) == [
        {"model": "a", "score": 0, "segments": {"s": 1}}, {"model": "b", "score": 1, "segments": {"s": 2}}]


def test_an_empty_batch_sends_nothing(sent):
    assert sent("predictions", [], np.empty((0, 2)), segments={"site": []}) == []


def test_columns_of_unequal_length_are_dropped_whole(sent):
    assert sent("outcomes", [1, 2, 3], [1, 0], dropped=3) == []


def test_a_bad_row_is_dropped_alone(sent, caplog):
    assert len(sent("predictions", [1, 2], [[0.5, 0.25, 0.25], [0.5, 0.5]], classes=["a", "b"], dropped=1)) == 1
    assert "3 scores for 2 classes" in caplog.text


@pytest.mark.parametrize("fields", [{"segments": 7}, {"version": "v" * (1 << 20)}, {"predicted": b"\xff"}])
def test_what_cannot_be_sent_is_counted_and_never_raised(sent, fields):
    assert sent("prediction", "x", 0.5, dropped=1, **fields) == []


def test_an_id_of_several_parts_is_spelled_as_the_daemon_joins_fields(sent):
    frame = pd.DataFrame({"user": [7, 8], "day": ["2025-01-02", "a|b"]})
    assert [event["id"] for event in sent("outcomes", frame, [0, 1])] == ["7|2025-01-02", "8|a\\|b"]


def test_an_id_that_lacks_a_part_is_dropped(sent):
    assert sent("outcome", ("u1", None), 1, dropped=1) == []


def test_a_tuple_is_an_id_of_several_parts(sent):
    assert sent("outcome", ("u1", datetime.date(2025, 1, 2)), 1) == [{"id": "u1|2025-01-02", "actual": 1}]
