"""Walker's alias method, as Vose builds it: a draw takes constant time, however many outcomes.

A distribution over n outcomes becomes n equally likely slots. A slot yields its own outcome with
the chance `keep`, and otherwise the outcome `alias`.
"""

from typing import Any

import numpy as np

from mcdist.arrays import Floats, Ints
from mcdist.compiled.kernel import inline, kernel

_CERTAIN = 2**53  # chances are whole numbers up to this, which compare sooner than floats


def build_alias(chances: Floats, first: Ints) -> tuple[Ints, Ints]:
    """`keep` and `alias` for distributions laid end to end, the i-th from `first[i]` on."""
    keep, alias = np.array(chances, np.float64), np.arange(len(chances), dtype=np.uint32)
    _pair_off(keep, alias, first.astype(np.int64))
    keep *= _CERTAIN
    return keep.astype(np.int64), alias


@inline
def draw(keep: Ints, alias: Ints, first: int, count: int, rng: Any) -> Any:
    """One of the `count` positions from `first` on."""
    slot = np.uint32(first + rng.integers(count))
    other = alias[slot]  # read either way, so that the choice needs no branch
    return slot if rng.integers(_CERTAIN) < keep[slot] else other


@kernel
def _pair_off(keep: Floats, alias: Ints, first: Ints) -> None:
    for group in range(len(first) - 1):
        start, stop = first[group], first[group + 1]
        total = 0.0
        for slot in range(start, stop):
            total += keep[slot]
        for slot in range(start, stop):
            keep[slot] *= (stop - start) / total
        # Two cursors sweep the slots. Each light one is topped up from the current heavy one,
        # which takes its own turn at once if that makes it light behind the sweep.
        heavy = start
        for sweep in range(start, stop):
            light = sweep
            while keep[light] < 1 and alias[light] == light:
                while heavy < stop and keep[heavy] < 1:
                    heavy += 1
                if heavy == stop:
                    break  # only rounding is left, and the slot is its own alias
                alias[light] = heavy
                keep[heavy] -= 1 - keep[light]
                if heavy > sweep:
                    break
                light = heavy
