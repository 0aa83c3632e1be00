"""scikit-learn's definitions, computed exactly in one batch. An undefined figure is None."""

import numpy as np
from pytest import approx

CLIP = 2.0 ** -52
# What the docs promise for figures that come from histograms and fixed-point sums. The rest derive from exact counts.
TOLERANCES = {"roc_auc": 1e-4, "average_precision": 1e-3, "ks": 2e-3,
              "log_loss": 1e-7, "brier_score": 1e-7, "calibration_error": 1e-6}


def ratio(part, whole):
    return part / whole if whole else None


def ranking(positive, scores, weights):
    if positive.all() or not positive.any():
        return {"roc_auc": None, "ks": None}
    _, level = np.unique(-scores, return_inverse=True)
    hits, alarms = (np.cumsum(np.bincount(level, weights * side)) for side in (positive, ~positive))
    tpr, fpr = np.r_[0, hits / hits[-1]], np.r_[0, alarms / alarms[-1]]
    return {"roc_auc": np.sum(np.diff(fpr) * (tpr[1:] + tpr[:-1]) / 2),
            "average_precision": np.sum(np.diff(tpr) * hits / (hits + alarms)),
            "ks": np.max(np.abs(tpr - fpr))}


def one_versus_rest(confusion, index):
    tp = confusion[index, index]
    fn, fp = confusion[index].sum() - tp, confusion[:, index].sum() - tp
    tn = confusion.sum() - tp - fn - fp
    return {"precision": ratio(tp, tp + fp), "recall": ratio(tp, tp + fn), "f1": ratio(2 * tp, 2 * tp + fp + fn),
            "specificity": ratio(tn, tn + fp), "false_positive_rate": ratio(fp, tn + fp)}


def average(per_class, name, weights=None):
    defined = [n for n, figures in enumerate(per_class) if figures.get(name) is not None]
    return np.average([per_class[n][name] for n in defined], weights=None if weights is None else weights[defined])


def agreement(confusion):
    total, right = confusion.sum(), confusion.trace()
    actual, predicted = confusion.sum(axis=1), confusion.sum(axis=0)
    excess = right * total - actual @ predicted
    return {"accuracy": right / total, "majority_accuracy": actual.max() / total,
            "mcc": ratio(excess, np.sqrt((total ** 2 - actual @ actual) * (total ** 2 - predicted @ predicted))),
            "kappa": ratio(excess, total ** 2 - actual @ predicted)}


def calibration_error(confidence, happened, weights):
    bins = np.searchsorted(np.arange(1, 10) / 10, confidence)
    return np.abs(np.bincount(bins, weights * (confidence - happened))).sum() / weights.sum()


def wilson(share, count, z=1.959963984540054):
    half = z * np.sqrt(share * (1 - share) / count + z ** 2 / (4 * count ** 2))
    return [(share + z ** 2 / (2 * count) + side * half) / (1 + z ** 2 / count) for side in (-1, 1)]


class Truth:
    """The right `figures`, `per_class` figures and `confusion` for examples that have `score` or `scores`."""

    def __init__(self, examples, classes=(0, 1), logits=False, threshold=0.5):
        self.classes = list(classes)
        binary = len(classes) == 2
        actual = np.array([self.classes.index(example["actual"]) for example in examples])
        weights = np.array([example.get("weight", 1.0) for example in examples])
        if binary:
            score = np.array([example["score"] for example in examples])
            ranks = np.c_[-score, score]
            chances = 1 / (1 + np.exp(-ranks)) if logits else np.c_[1 - score, score]
            predicted = (chances[:, 1] >= threshold).astype(int)
        else:
            ranks = chances = np.array([[example["scores"][name] for name in classes] for example in examples])
            predicted = chances.argmax(axis=1)

        self.confusion = np.zeros((len(classes), len(classes)))
        np.add.at(self.confusion, (actual, predicted), weights)
        support = self.confusion.sum(axis=1)
        self.per_class = [{**one_versus_rest(self.confusion, n), **ranking(actual == n, ranks[:, n], weights)}
                          for n in range(len(classes))]

        one_hot = np.eye(len(classes))[actual]
        judged = (chances[:, 1], actual == 1) if binary else (chances.max(axis=1), actual == predicted)
        self.figures = {
            **(self.per_class[1] if binary else {name: average(self.per_class, name) for name in self.per_class[0]}),
            **agreement(self.confusion),
            "window_examples": len(examples),
            "balanced_accuracy": average(self.per_class, "recall"),
            "weighted_precision": average(self.per_class, "precision", support),
            "weighted_f1": average(self.per_class, "f1", support),
            "log_loss": np.average(-np.log(np.clip((chances * one_hot).sum(axis=1), CLIP, 1 - CLIP)), weights=weights),
            "brier_score": np.average(((chances - one_hot) ** 2).sum(axis=1), weights=weights) / (2 if binary else 1),
            "calibration_error": calibration_error(*judged, weights),
        }

    def check(self, metrics, **labels):
        """Asserts that a scrape shows these figures, in the window `all` unless `labels` name another."""
        for (row, column), weight in np.ndenumerate(self.confusion):
            cell = {"actual": self.classes[row], "predicted": self.classes[column]}
            assert metrics.figure("confusion", **cell, **labels) == weight, cell
        for name, value in self.figures.items():
            assert metrics.figure(name, **labels) == close_to(name, value), name
        for label, figures in zip(self.classes, self.per_class):
            for name in figures.keys() - {"false_positive_rate", "ks"}:
                found = metrics.figure(f"class_{name}", class_=label, **labels)
                assert found == close_to(name, figures[name]), (label, name)
        if (exact := self.figures["roc_auc"]) is not None:
            error = abs(metrics.figure("roc_auc", **labels) - exact)
            assert error <= metrics.figure("roc_auc_max_error", **labels) + 1e-12


def close_to(name, value):
    return None if value is None else approx(value, abs=TOLERANCES.get(name, 1e-9))
