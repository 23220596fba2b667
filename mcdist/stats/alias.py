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
    keep, alias = np.empty(len(chances), np.int64), np.empty(len(chances), np.uint32)
    bounds = first.astype(np.int64)
    fill_alias(np.ascontiguousarray(chances, np.float64), bounds[:-1], bounds[1:], keep, alias)
    return keep, alias


@inline
def draw(keep: Ints, alias: Ints, first: int, count: int, rng: Any) -> Any:
    """One of the `count` positions from `first` on."""
    slot = np.uint32(first + rng.integers(count))
    other = alias[slot]  # read either way, so that the choice needs no branch
    return slot if rng.integers(_CERTAIN) < keep[slot] else other


@kernel
def fill_alias(chances: Floats, starts: Ints, stops: Ints, keep: Ints, alias: Ints) -> None:
    """Write the slots of the distributions `chances[start:stop]`, and leave the others alone."""
    share = keep.view(np.float64)  # of a slot, until the slots are paired off
    for group in range(len(starts)):
        start, stop = starts[group], stops[group]
        total = 0.0
        for slot in range(start, stop):
            total += chances[slot]
        for slot in range(start, stop):
            share[slot], alias[slot] = chances[slot] * ((stop - start) / total), slot
        # Two cursors sweep the slots. Each light one is topped up from the current heavy one,
        # which takes its own turn at once if that makes it light behind the sweep.
        heavy = start
        for sweep in range(start, stop):
            light = sweep
            while share[light] < 1 and alias[light] == light:
                while heavy < stop and share[heavy] < 1:
                    heavy += 1
                if heavy == stop:
                    break  # only rounding is left, and the slot is its own alias
                alias[light] = heavy
                share[heavy] -= 1 - share[light]
                if heavy > sweep:
                    break
                light = heavy
        for slot in range(start, stop):
            keep[slot] = share[slot] * _CERTAIN
