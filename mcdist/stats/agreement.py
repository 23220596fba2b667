"""Whether a simulator's outcomes are those that its table promises."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

_SURPRISE = 6.0  # standard deviations


def agrees(chances: Mapping[Any, Mapping[Any, float]], seen: Mapping[Any, Counter[Any]]) -> bool:
    """Both are by situation, then by outcome. This is Pearson's test summed over the situations,
    each with its exact variance, so that those seen only once count too."""
    excess = variance = 0.0
    for situation, counts in seen.items():
        expected, tries = chances[situation], counts.total()
        if not counts.keys() <= expected.keys():
            return False
        kinds = len(expected)
        excess += sum(n * n / (tries * expected[outcome]) for outcome, n in counts.items())
        excess -= tries + kinds - 1
        uneven = sum(1 / p for p in expected.values()) - kinds**2 - 2 * kinds + 2
        variance += 2 * (kinds - 1) + uneven / tries
    return excess <= _SURPRISE * math.sqrt(max(variance, 1))
