"""Reads the Prometheus text format."""

import json
import re


class Metrics:
    """A page of Prometheus text. `samples` maps (name, sorted label pairs) to the value."""

    _SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
    _LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')

    def __init__(self, text):
        self.samples = {}
        for line in text.split("\n"):
            if not line or line.startswith("#"):
                continue
            match = self._SAMPLE.fullmatch(line)
            assert match, f"not a sample: {line}"
            labels = ((key, json.loads(f'"{value}"', strict=False))
                      for key, value in self._LABEL.findall(match[2] or ""))
            key = (match[1], tuple(sorted(labels)))
            # Prometheus would drop a repeated series silently, and promtool does not notice one.
            assert key not in self.samples, f"repeated series: {line}"
            self.samples[key] = float(match[3])

    def select(self, name, **labels):
        """(labels, value) of each series that has these labels. Write `class_` for the label `class`."""
        wanted = {(key.rstrip("_"), str(value)) for key, value in labels.items()}
        return [(dict(pairs), value) for (found, pairs), value in self.samples.items()
                if found == name and wanted.issubset(pairs)]

    def value(self, name, **labels):
        """The one matching series' value, or None."""
        found = self.select(name, **labels)
        assert len(found) <= 1, f"{name} {labels} is ambiguous: {found}"
        return found[0][1] if found else None

    def total(self, name, **labels):
        return sum(value for _, value in self.select(name, **labels))

    def figure(self, name, window="all", **labels):
        """A window's gauge, named without `classifier_`."""
        return self.value(f"classifier_{name}", window=window, **labels)
