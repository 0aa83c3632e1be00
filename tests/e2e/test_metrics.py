"""The exported figures equal those of an exact batch calculation."""

import numpy as np
import pytest
from pytest import approx

from oracle import Truth, close_to, wilson
from streams import binary, mixed, multiclass, weighted

PETS = ["cat", "dog", "fish", "hamster"]

SHAPES = {
    "spread out": lambda chance: chance,
    "crowded at 0": lambda chance: chance * 1e-6,
    "crowded at 1": lambda chance: 1 - (1 - chance) * 1e-6,
    "a narrow band": lambda chance: 0.49 + 0.02 * chance,
    "a band with a long tail": lambda chance: np.where(chance < 0.002, chance ** 8, 0.7 + 0.001 * chance),
    "tied": lambda chance: np.round(chance * 8) / 8,
}


@pytest.mark.parametrize("score_of", SHAPES.values(), ids=SHAPES)
def test_binary_figures_hold_for_any_shape_of_scores(daemon, score_of):
    examples = binary(20_000, score_of=score_of)
    daemon.post(mixed(examples))
    Truth(examples).check(daemon.metrics())


@pytest.mark.parametrize("scale", [4, 200], ids=["moderate", "saturated"])
def test_logits(serve, scale):
    daemon = serve("defaults: {windows: [all], score_type: logit}")
    examples = binary(20_000, score_of=lambda chance: scale * (chance - 0.5))
    daemon.post(mixed(examples))
    Truth(examples, logits=True).check(daemon.metrics())


@pytest.mark.parametrize("prepare", [list, weighted])
def test_multiclass(daemon, prepare):
    examples = prepare(multiclass(5_000, PETS))
    daemon.post(mixed(examples))
    Truth(examples, PETS).check(daemon.metrics())


def test_weights_named_classes_and_a_threshold(serve):
    daemon = serve("defaults: {windows: [all], classes: [legit, fraud], threshold: 0.3}")
    examples = [{**example, "actual": ["legit", "fraud"][example["actual"]]} for example in weighted(binary(5_000))]
    daemon.post(mixed(examples))
    Truth(examples, ["legit", "fraud"], threshold=0.3).check(daemon.metrics())


def test_every_spelling_of_scores_means_the_same(serve):
    daemon = serve({"defaults": {"windows": ["all"], "classes": PETS}})
    examples = multiclass(300, PETS)
    spellings = {"object": lambda scores: dict(reversed(scores.items())),
                 "numbers": lambda scores: list(scores.values()),
                 "pairs": lambda scores: [{"label": label, "score": score} for label, score in scores.items()]}
    for model, spell in spellings.items():
        daemon.post({**example, "model": model, "scores": spell(example["scores"])} for example in examples)
        Truth(examples, PETS).check(daemon.metrics(), model=model)


def test_a_binary_confidence_is_as_good_as_a_score(serve):
    daemon = serve("defaults: {windows: [all], classes: [0, 1]}")
    examples = binary(1_000)
    daemon.post({"actual": example["actual"], "predicted": int(example["score"] >= 0.5),
                 "confidence": max(example["score"], 1 - example["score"])} for example in examples)
    Truth(examples).check(daemon.metrics())


def test_a_count_window_holds_exactly_the_last_examples(serve):
    daemon = serve("defaults: {windows: [1000, 1h]}")
    examples = binary(3_456)
    daemon.post(examples)
    metrics = daemon.metrics()
    Truth(examples[-1000:]).check(metrics, window=1000)
    Truth(examples).check(metrics, window="1h")


def test_each_segment_has_figures_of_its_own(serve):
    daemon = serve("defaults: {windows: [all], segments: [country]}")
    groups = {"DE": binary(2_000, country="DE"), "FR": binary(1_000, seed=2, shape=(3, 3), segments={"country": "FR"})}
    daemon.post(mixed(groups["DE"] + groups["FR"]))
    metrics = daemon.metrics()
    for country, examples in groups.items():
        truth = Truth(examples).figures
        labels = {"segment": "country", "value": country}
        for name in ("window_examples", "accuracy", "precision", "recall", "f1", "false_positive_rate", "log_loss"):
            assert metrics.figure(f"segment_{name}", **labels) == close_to(name, truth[name]), name
        # Segments keep fewer bins than their model.
        assert metrics.figure("segment_roc_auc", **labels) == approx(truth["roc_auc"], abs=2e-3)


def test_intervals_are_wilsons(daemon):
    examples = binary(500)
    daemon.post(examples)
    metrics, truth = daemon.metrics(), Truth(examples)
    for name, count in {"accuracy": 500, "recall": truth.confusion[1].sum()}.items():
        interval = [metrics.figure(f"{name}_lower"), metrics.figure(f"{name}_upper")]
        assert interval == approx(wilson(truth.figures[name], count), abs=1e-5)


def test_the_api_shows_what_the_scrape_shows(daemon):
    daemon.post(binary(500))
    metrics = daemon.metrics()
    figures = daemon.models()[0]["versions"][0]["windows"][0]["figures"]
    assert "recall" in figures
    assert figures == approx({name: metrics.figure(name) for name in figures})
