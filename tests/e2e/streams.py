"""Seeded examples, as the dicts that a producer would send."""

import numpy as np
import pandas as pd


def examples_of(actual, scores, **fields):
    return [{"actual": y, "score": s, **fields} for y, s in zip(actual, scores)]


def with_ids(examples, prefix="id"):
    return [{"id": f"{prefix}-{n}", **example} for n, example in enumerate(examples)]


def binary(count, seed=1, shape=(0.7, 1.0), score_of=lambda chance: chance, **fields):
    """Each case is positive with a chance drawn from Beta(*shape); the model reports `score_of` that chance."""
    rng = np.random.default_rng(seed)
    chance = rng.beta(*shape, count)
    actual = (rng.random(count) < chance).astype(int)
    return examples_of(actual.tolist(), score_of(chance).tolist(), **fields)


def multiclass(count, classes, seed=1):
    rng = np.random.default_rng(seed)
    rows = rng.dirichlet(np.linspace(0.3, 1, len(classes)), count)
    return [{"actual": classes[rng.choice(len(classes), p=row)], "scores": dict(zip(classes, row.tolist()))}
            for row in rows]


def with_recall(recall, count, seed=1):
    """Half are positive, and no negative is flagged."""
    rng = np.random.default_rng(seed)
    actual = rng.random(count) < 0.5
    return examples_of(actual.astype(int).tolist(), np.where(actual & (rng.random(count) < recall), 0.9, 0.1).tolist())


def weighted(examples, seed=1):
    """Quarters add up without rounding, so that sums of weights can be compared exactly."""
    weights = np.random.default_rng(seed).integers(1, 40, len(examples)) / 4
    return [{**example, "weight": weight} for example, weight in zip(examples, weights.tolist())]


def shuffled(events, seed=1):
    return [events[n] for n in np.random.default_rng(seed).permutation(len(events))]


def apart(examples, prefix="id"):
    """Splits examples into predictions and their outcomes."""
    examples = with_ids(examples, prefix)
    predictions = [{key: value for key, value in example.items() if key != "actual"} for example in examples]
    outcomes = [{key: example[key] for key in ("model", "id", "actual") if key in example} for example in examples]
    return predictions, outcomes


def mixed(examples):
    """Predictions and outcomes in one stream, in which either may come first."""
    predictions, outcomes = apart(examples)
    return shuffled(predictions + outcomes)


def as_csv(events, **options):
    return pd.DataFrame(events).to_csv(**{"index": False, **options})
