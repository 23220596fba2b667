"""Root parallelism: what each tree found at its root, and the move that they choose together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcdist.arrays import Bools, Floats, Ints
from mcdist.choices import Merge


class Root(NamedTuple):
    """One tree's root, or several merged. Values are for the player to move."""

    visits: Ints  # [actions]
    values: Floats  # [actions] 0 where there are no visits
    proven: Bools  # [actions] whether the value is exact
    solved: bool
    simulations: int
    line: list[int]  # the best move, and the play that is expected to follow


class Verdict(NamedTuple):
    root: Root
    trees: int
    agreeing: int  # the trees that would play the best move on their own

    @property
    def best(self) -> int:
        return self.root.line[0]


def best_move(
    support: Floats | Ints, visits: Ints, values: Floats, proven: Bools, solved: bool
) -> int:
    """The move with the most support, unless one is proven to be as good. A proven move gets no
    more visits, so it must be judged by its value; of equal ones, that which held out longest."""
    favourite = int(np.lexsort((values, visits, support, ~proven & (visits > 0)))[-1])
    surest = int(np.lexsort((visits, values, proven))[-1])
    if proven[surest] and (solved or proven[favourite] or values[surest] >= values[favourite]):
        return surest
    return favourite


def merged(roots: Sequence[Root], merge: Merge) -> Verdict:
    visits = np.sum([root.visits for root in roots], axis=0)
    values = np.sum([root.visits * root.values for root in roots], axis=0) / np.maximum(visits, 1)
    proven = np.any([root.proven for root in roots], axis=0)
    for root in roots:  # what one tree has proven holds for all
        values[root.proven] = root.values[root.proven]
    solved = any(root.solved for root in roots)
    votes = np.bincount([root.line[0] for root in roots], minlength=len(visits))
    best = best_move(votes if merge == "vote" else visits, visits, values, proven, solved)
    backers = [root for root in roots if root.line[0] == best]
    line = (
        max(backers, key=lambda root: (root.solved, root.visits[best])).line if backers else [best]
    )
    simulations = sum(root.simulations for root in roots)
    return Verdict(
        Root(visits, values, proven, solved, simulations, line), len(roots), len(backers)
    )
