"""Faults that users of similar tools have reported, each with its right value."""

import itertools
import math
import time

import pytest
from pytest import approx

from harness import ALL, wait_for
from streams import examples_of


def decisions(actual, predicted):
    return [{"actual": y, "predicted": p} for y, p in zip(actual, predicted)]


CASES = {
    "scores crowded at 0": (examples_of([0, 0, 1, 1], [0.0001, 0.0002, 0.0003, 0.0004]), {"roc_auc": 1}),
    "scores crowded at 1": (examples_of([0, 0, 1, 1], [0.99991, 0.99992, 0.99993, 0.99994]), {"roc_auc": 1}),
    "one class in the window": (
        examples_of([1, 1, 1], [0.9, 0.8, 0.4]),
        {"roc_auc": None, "specificity": None, "recall": 2 / 3, "brier_score": 0.136667, "log_loss": 0.414932}),
    "certain and wrong": (examples_of([0, 1], [1.0, 0.5]), {"log_loss": 18.3684}),
    "counts whose products pass 32 bits": (
        examples_of([1, 0], [0.9, 0.1]) * 60_000, {"window_examples": 120_000, "roc_auc": 1, "mcc": 1}),
    "a textbook confusion matrix": (
        decisions([1] * 238 + [0] * 19 + [0] * 219 + [1] * 24, [1] * 257 + [0] * 243),
        {"accuracy": 0.914, "precision": 0.92607, "recall": 0.90840, "f1": 0.91715, "specificity": 0.92017}),
    "a model that never flags": (
        decisions([1] * 5 + [0] * 95, [0] * 100),
        {"accuracy": 0.95, "majority_accuracy": 0.95, "recall": 0, "f1": 0, "precision": None}),
}


@pytest.mark.parametrize("examples, expected", CASES.values(), ids=CASES)
def test_known_values(daemon, examples, expected):
    assert daemon.post(examples)["accepted"] == len(examples)
    metrics = daemon.metrics()
    assert {name: metrics.figure(name) for name in expected} == approx(expected, rel=1e-5)


def test_the_score_type_is_never_guessed(serve):
    daemon = serve(ALL + "models: {ranker: {score_type: raw}}")
    actual, scores = [0, 0, 0, 1], [-1, 0.2, 0.9, 1.5]
    errors = daemon.post(examples_of(actual, scores))["errors"]
    assert [error["line"] for error in errors] == [1, 4]
    assert all("score_type" in error["message"] for error in errors)

    assert daemon.post(examples_of(actual, scores, model="ranker"))["accepted"] == 4
    metrics = daemon.metrics()
    assert metrics.figure("roc_auc", model="ranker") == 1
    assert metrics.figure("log_loss", model="ranker") is None
    assert metrics.figure("accuracy", model="ranker") is None


def test_ties_do_not_depend_on_order(daemon):
    orders = itertools.permutations(examples_of([1, 0, 1, 0], [0.6, 0.6, 0.6, 0.2]))
    daemon.post({**example, "model": f"order-{n}"} for n, order in enumerate(orders) for example in order)
    assert [value for _, value in daemon.metrics().select("classifier_roc_auc")] == [0.75] * 24


def test_an_absent_class_does_not_count_as_zero(serve):
    daemon = serve("defaults: {windows: [all], classes: [a, b, c]}")
    daemon.post(decisions("aabb", "abbb"))
    assert daemon.metrics().figure("f1") == approx(0.733333)


def test_one_label_may_have_many_types(daemon):
    daemon.post(examples_of([1, 1.0, "1", True], [0.9] * 4) + examples_of([0, "0.0", False], [0.1] * 3))
    metrics = daemon.metrics()
    assert metrics.figure("confusion", actual=1, predicted=1) == 4
    assert metrics.figure("confusion", actual=0, predicted=0) == 3


def test_probabilities_may_be_only_a_little_off_one(daemon):
    answer = daemon.post([{"scores": [0.33] * 3, "actual": 0}, {"scores": [0.9] * 3, "actual": 0}])
    assert [error["line"] for error in answer["errors"]] == [2]
    assert daemon.metrics().figure("log_loss") == approx(1.108663)


def test_scores_that_are_not_numbers_are_not_counted(daemon):
    daemon.post(examples_of([0, 1, 1, 1, 1], [0.2, 0.8, math.nan, math.inf, None]))
    metrics = daemon.metrics()
    assert metrics.figure("window_examples") == metrics.total("classifier_predictions_total") == 2
    assert metrics.figure("brier_score") == approx(0.04)


def test_rolling_sums_do_not_drift(serve):
    daemon = serve("defaults: {windows: [3]}")
    daemon.post(examples_of([1] * 6, [0.1, 0.3, 0.6, 1, 1, 1]))
    assert daemon.metrics().figure("brier_score", window=3) == 0


def test_a_dead_stream_loses_its_values(serve):
    daemon = serve("defaults: {windows: [60s]}")
    # Dated near the window's far edge, so that the silence need not last a minute.
    daemon.post(examples_of([1] * 10, [0.9] * 10, time=time.time() - 55))
    assert daemon.metrics().figure("window_examples", window="60s") == 10
    metrics = daemon.wait_until(lambda page: page.figure("window_examples", window="60s") == 0)
    assert metrics.figure("accuracy", window="60s") is None


def test_segment_values_are_capped(daemon):
    daemon.post({"score": 0.9, "actual": 1, "segments": {"user": f"user-{n}"}} for n in range(10_000))
    metrics = daemon.metrics()
    assert len(metrics.select("classifier_segment_window_examples")) == 101
    assert metrics.figure("segment_window_examples", value="__other__") == 9_900
    assert metrics.figure("window_examples") == 10_000


def test_no_text_breaks_the_scrape(daemon, prometheus):
    values = ['say "hi"', "back\\slash", "two\nlines"]
    answer = daemon.post([*({"score": 0.9, "actual": 1, "segments": {"text": value}} for value in values),
                          b'{"score":0.9,"actual":1,"segments":{"text":"\xff"}}'])
    assert [error["line"] for error in answer["errors"]] == [4]
    server = prometheus([daemon.address])
    series = wait_for(lambda: server.query("classifier_segment_window_examples"))
    assert sorted(one["metric"]["value"] for one in series) == sorted(values)
