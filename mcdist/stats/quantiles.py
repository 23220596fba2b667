"""Quantiles of a sample, with the intervals that its order statistics give for any distribution."""

import math

import numpy as np

from mcdist.arrays import Floats
from mcdist.stats.estimate import Estimate, Z

LEVELS = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)


def quantiles(sample: Floats) -> dict[str, Estimate]:
    ordered, n = np.sort(sample) + 0.0, len(sample)
    found = {}
    for level in LEVELS:
        # The number of values below the true quantile is binomial.
        reach = Z * math.sqrt(n * level * (1 - level))
        low, high = math.floor(n * level - reach) - 1, math.ceil(n * level + reach)
        bounds = (
            (float(ordered[low]), float(ordered[high])) if 0 <= low < high < n else (None, None)
        )
        found[f"{level:g}"] = Estimate(float(ordered[math.ceil(n * level) - 1]), None, *bounds, n)
    return found
