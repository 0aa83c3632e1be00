"""Figures without labels, comparisons between versions, and costs."""

import numpy as np
import pytest
from pytest import approx

from harness import ALL, json_lines, wait_for
from oracle import Truth
from streams import apart, as_csv, binary, with_ids

EASY, HARD = (0.4, 0.4), (3, 4)


def miscalibrated(count, seed, shape=EASY):
    return binary(count, seed, shape, score_of=np.square)


def reference_of(daemon):
    return daemon.models()[0]["versions"][0]["reference"]


def assert_estimates_match(metrics, examples):
    truth = Truth(examples).figures
    for name in ("accuracy", "precision", "recall", "f1", "roc_auc"):
        lower, estimate, upper = (metrics.figure(f"estimated_{name}{end}") for end in ("_lower", "", "_upper"))
        assert estimate == approx(truth[name], abs=0.04), name
        assert lower <= estimate <= upper, name


@pytest.fixture
def reference(save):
    return save("reference.csv", as_csv(miscalibrated(30_000, seed=1)))


def test_a_shift_in_inputs_is_seen_without_labels(serve, reference):
    daemon = serve({"defaults": {"windows": ["all"], "reference": str(reference)}})
    examples = miscalibrated(20_000, seed=2, shape=HARD)
    daemon.post(apart(examples)[0])
    metrics = daemon.metrics()
    assert_estimates_match(metrics, examples)
    assert metrics.figure("estimated_recall_change_upper") < -0.2
    assert metrics.figure("score_psi") > 0.25
    assert metrics.figure("recall") is None
    assert reference_of(daemon)["source"] == "file"


def test_unchanged_inputs_show_no_change(replay, save, reference):
    examples = miscalibrated(20_000, seed=2)
    metrics = replay(save("predictions.jsonl", json_lines(apart(examples)[0])), "--reference", reference)
    assert_estimates_match(metrics, examples)
    assert metrics.figure("estimated_recall_change") == approx(0, abs=0.02)
    assert metrics.figure("score_psi") < 0.02


def test_a_reference_is_learned_from_the_stream_and_survives_a_kill(daemon):
    examples = miscalibrated(12_000, seed=1)
    daemon.post(with_ids(examples[:1_000], "first"))
    assert daemon.metrics().figure("estimated_recall") is None
    daemon.post(with_ids(examples[1_000:]))
    wait_for(lambda: reference_of(daemon)["source"] == "learned")
    daemon.kill()
    daemon.start()
    assert_estimates_match(daemon.metrics(), examples)


def test_labels_for_flagged_cases_alone_teach_no_reference(daemon):
    predictions, outcomes = apart(miscalibrated(20_000, seed=1))
    daemon.post(predictions + [outcome for outcome, seen in zip(outcomes, predictions) if seen["score"] >= 0.5])
    assert daemon.metrics().figure("estimated_recall") is None
    assert reference_of(daemon)["source"] == "none"
    assert reference_of(daemon)["reason"]


@pytest.mark.parametrize("content, word", [(None, "reference.csv"), ("score,actual\n" + "0.9,1\n" * 100, "class")],
                         ids=["unreadable", "one class"])
def test_an_unsound_reference_is_a_config_error(recalld, save, tmp_path, content, word):
    if content:
        save("reference.csv", content)
    result = recalld("check-config", save("recalld.yaml", f"models: {{m: {{reference: '{tmp_path}/reference.csv'}}}}"))
    assert result.returncode == 2
    assert word in result.stderr.replace(str(tmp_path), "")


@pytest.mark.parametrize("setting, version, against",
                         [("", "shadow", "live"), ("compare_to: shadow", "live", "shadow")])
def test_versions_that_score_the_same_ids_are_compared_in_pairs(serve, setting, version, against):
    daemon = serve(ALL + f"models: {{default: {{{setting}}}}}")
    examples = {"live": binary(3_000, version="live"), "shadow": binary(3_000, score_of=np.square, version="shadow")}
    (live, outcomes), (shadow, _) = apart(examples["live"]), apart(examples["shadow"])
    daemon.post(live + shadow + outcomes)
    metrics = daemon.metrics()

    def paired(name):
        return metrics.figure(f"paired_{name}", version=version, against=against)

    assert paired("examples") == 3_000
    differ = [(one["score"] >= 0.5) != (other["score"] >= 0.5) for one, other in zip(live, shadow)]
    assert paired("disagreement") == approx(np.mean(differ))
    ours, theirs = Truth(examples[version]), Truth(examples[against])
    ours.check(metrics, version=version)
    for name in ("recall", "precision", "log_loss"):
        difference = ours.figures[name] - theirs.figures[name]
        assert paired(f"{name}_difference") == approx(difference, abs=1e-6), name
        assert paired(f"{name}_difference_lower") < difference < paired(f"{name}_difference_upper"), name


def test_costs_give_the_cheapest_threshold(serve):
    daemon = serve("defaults: {windows: [all], classes: [0, 1], costs: {1: {0: 9}, 0: {1: 1}}}")
    examples = binary(5_000)
    daemon.post(examples)
    metrics = daemon.metrics()
    scores, positive = (np.array([example[key] for example in examples]) for key in ("score", "actual"))

    def cost(threshold):
        return np.mean(np.where(scores >= threshold, 1 - positive, 9 * positive))

    cheapest = min(map(cost, scores))
    assert metrics.figure("cost_per_example") == approx(cost(0.5))
    assert metrics.figure("cheapest_cost_per_example") == approx(cheapest, abs=2e-3)
    assert cost(metrics.figure("cheapest_threshold")) == approx(cheapest, abs=2e-3)
