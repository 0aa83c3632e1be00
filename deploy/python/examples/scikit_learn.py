"""Trains a model, streams its test set to a running `recalld serve`, and compares the figures with scikit-learn's."""

from __future__ import annotations

import argparse
import re
import sys
import time
import urllib.request
import uuid

from sklearn import datasets, linear_model, metrics, model_selection, pipeline, preprocessing

import recalld


def read_figures(url: str, model: str) -> dict[str, float]:
    """The model's gauges over its last 1,000 examples, which is one of the default windows."""
    with urllib.request.urlopen(f"{url}/metrics") as response:
        samples = re.findall(r"^classifier_(\w+)\{(.*)\} (\S+)$", response.read().decode(), re.MULTILINE)
    return {name: float(value) for name, labels, value in samples
            if f'model="{model}"' in labels and 'window="1000"' in labels}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--to", default="tcp://127.0.0.1:19648", help="where to send the events")
    parser.add_argument("--url", default="http://127.0.0.1:19647", help="where to read /metrics")
    arguments = parser.parse_args()

    features, labels = datasets.load_breast_cancer(return_X_y=True)
    train, test, train_labels, actual = model_selection.train_test_split(features, labels, random_state=0)
    classifier = pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression())
    classifier.fit(train, train_labels)
    scores = classifier.predict_proba(test)

    model = f"tumours-{uuid.uuid4().hex[:6]}"  # A new name, so that an earlier run's examples stay out of the window.
    ids = range(len(test))
    with recalld.Producer(arguments.to, model=model) as producer:
        producer.predictions(ids, scores, classes=classifier.classes_)
        producer.outcomes(ids, actual)  # In production these come later, and from another program.

    deadline = time.monotonic() + 10
    while (figures := read_figures(arguments.url, model)).get("window_examples") != len(test):
        if time.monotonic() > deadline:
            sys.exit(f"the examples sent to {arguments.to} did not appear at {arguments.url}/metrics")
        time.sleep(0.1)

    predicted = classifier.predict(test)
    expected = {
        "accuracy": metrics.accuracy_score(actual, predicted),
        "precision": metrics.precision_score(actual, predicted),
        "recall": metrics.recall_score(actual, predicted),
        "f1": metrics.f1_score(actual, predicted),
        "roc_auc": metrics.roc_auc_score(actual, scores[:, 1]),
        "log_loss": metrics.log_loss(actual, scores),
    }
    print(f"{'':10} {'scikit-learn':>12} {'recalld':>12}")
    for name, value in expected.items():
        print(f"{name:10} {value:12.6f} {figures[name]:12.6f}")
    return 0 if all(abs(figures[name] - value) < 1e-4 for name, value in expected.items()) else 1


if __name__ == "__main__":
    sys.exit(main())
