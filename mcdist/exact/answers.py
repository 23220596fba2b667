"""The exact figures that stand beside a prediction's."""

import numpy as np

from mcdist.arrays import Bools, Floats, Keys
from mcdist.episodes import importance
from mcdist.episodes.policy import Policy
from mcdist.exact.bellman import Chain
from mcdist.exact.truth import Truth
from mcdist.stats.index import ABSENT


class Answers:
    """Working them out first also finds a bad policy before the run."""

    def __init__(
        self, truth: Truth, target: Policy, behavior: Policy | None, rival: Policy | None
    ) -> None:
        self._truth = truth
        self.chain: Chain
        self.chain, visited = truth.follow(target)
        self._values = truth.values(self.chain)
        self.value = truth.from_start(self._values)
        self.difference = None if rival is None else self.value - truth.value(rival)
        if behavior is not None:
            keys, legal = truth.table.keys, truth.bellman.legal
            importance.covering(target, behavior, keys[visited], legal[visited])
            visited = truth.follow(behavior)[1]
        self._visited: Bools = visited

    def by_observation(self, amounts: Floats, keys: Keys) -> Floats:
        """The sum over the visited states that look like each key."""
        index = self._truth.observations
        sums = np.bincount(index.find(self._truth.table.keys), np.where(self._visited, amounts, 0))
        rows = index.find(keys)
        return np.where(rows == ABSENT, np.nan, sums[rows])

    def of_states(self, keys: Keys) -> Floats:
        """NaN for an observation that several visited states share."""
        alike = self.by_observation(np.ones(len(self._values)), keys)
        return np.where(alike == 1, self.by_observation(self._values, keys), np.nan)
