"""The target's Q and V in a model that is counted from the log, for the doubly robust estimator.

That estimator is unbiased for any Q that does not depend on the episode it is used for. So each
half of the episodes has a model of its own, which serves the other half.
"""

from typing import Any, NamedTuple

import numpy as np

from mcdist.arrays import Floats, Ints
from mcdist.compiled.kernel import inline, kernel
from mcdist.compiled.memory import borrowed
from mcdist.limits import MAX_LOG_PAIRS
from mcdist.logs.pairs import Pairs
from mcdist.logs.spool import Rows
from mcdist.stats.index import HashTable, Index, locate

_PRIOR = 1.0  # visits, by which a pair's Q is drawn towards that of its whole state
_MOST_SWEEPS, _MOST_WORK, _SETTLED = 1000, 3e8, 1e-6


class Fitted(NamedTuple):
    q: Floats  # [halves, pairs]
    v: Floats  # [halves, pairs] of the pair's state


class Fit:
    def __init__(self, pairs: Pairs, target: Floats) -> None:
        self._state, self._target = pairs.state, target
        self._sums = np.zeros((2, len(target), 2))  # by half and pair: visits, rewards
        self._moves, self._counts = Index(3), np.zeros(0)  # half, pair, next state

    def add(self, rows: Rows) -> None:
        """Past the limit, new moves count as endings, which only makes the model poorer."""
        self._moves.reserve(min(len(self._moves) + len(rows), MAX_LOG_PAIRS))
        self._counts = self._moves.fit(self._counts)
        _count(rows, self._state, self._sums, self._moves.table, self._counts)

    def solved(self, gamma: float) -> Fitted:
        q, v = zip(*(self._solve(half, gamma) for half in (0, 1)), strict=True)
        return Fitted(np.array(q), np.array(v))

    def _solve(self, half: int, gamma: float) -> tuple[Any, Any]:
        own = np.flatnonzero(self._moves.keys[:, 0] == half)
        (_, pair, after), counts = self._moves.keys[own].T, self._counts[own]
        (visits, rewards), state, target = self._sums[half].T, self._state, self._target
        unlogged, state_visits = 1 - np.bincount(state, target), np.bincount(state, visits)
        v: Any = np.zeros(len(unlogged))
        for _ in range(int(np.clip(_MOST_WORK / (len(own) + 4 * len(state)), 10, _MOST_SWEEPS))):
            totals = rewards + gamma * np.bincount(pair, counts * v[after], len(state))
            usual = np.bincount(state, totals) / np.maximum(state_visits, 1)
            q = (totals + _PRIOR * usual[state]) / (visits + _PRIOR)
            before, v = v, np.bincount(state, target * q) + unlogged * usual
            if np.abs(v - before).max() <= _SETTLED * np.abs(v).max():
                break
        return q, v[state]


@inline
def half_of(row: Any) -> Any:
    return np.int64(row.episode & np.uint64(1))


@kernel
def _count(rows: Rows, state_of: Ints, sums: Floats, moves: HashTable, counts: Floats) -> None:
    moves = borrowed(moves)
    for i in range(len(rows)):
        row, half = rows[i], half_of(rows[i])
        sums[half, row.pair, 0] += 1
        sums[half, row.pair, 1] += row.reward
        if i + 1 < len(rows) and rows[i + 1].episode == row.episode:
            move = locate(moves, (half, np.int64(row.pair), state_of[rows[i + 1].pair]), True)
            if move >= 0:
                counts[move] += 1
