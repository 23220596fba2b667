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
        value = float(ordered[math.ceil(n * level) - 1])
        found[f"{level:g}"] = Estimate(value, None, None, None, n)
        if 0 <= low < high < n:
            found[f"{level:g}"] = Estimate(value, None, ordered.item(low), ordered.item(high), n)
    return found
