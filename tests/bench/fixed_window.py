"""The fixed-window columns of docs/drop-test.md: how soon "k misses in the last N positives" sees a drop from 0.9."""

from __future__ import annotations

import math

import numpy as np

SIZES = (7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 130, 160, 200, 250, 300, 400, 500, 600, 800, 1000)
HEALTHY_MISSES = 0.12  # A recall of 0.9, less the drop test's tolerance.


def alarm_level(size: int) -> int | None:
    """The fewest misses that a healthy window climbs to at most once per million positives."""
    miss = HEALTHY_MISSES
    for level in range(int(miss * size) + 1, size + 1):
        if math.comb(size - 1, level - 1) * miss ** level * (1 - miss) ** (size - level + 1) <= 1e-6:
            return level
    return None


def main() -> None:
    random = np.random.default_rng(1)
    for recall in (0.8, 0.7, 0.5, 0):
        delays = {}
        for size in SIZES:
            if level := alarm_level(size):
                misses = np.hstack([random.random((201, size)) > 0.9, random.random((201, 3000)) >= recall]).cumsum(1)
                alarms = misses[:, size:] - misses[:, :-size] >= level
                delays[size] = float(np.median(np.where(alarms.any(1), alarms.argmax(1) + 1, 9999)))
        best = min(delays, key=lambda size: delays[size])
        print(f"0.9 to {recall}: {delays[best]:.0f} with N = {best}; {delays[100]:.0f} with N = 100")


if __name__ == "__main__":
    main()
