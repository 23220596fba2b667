"""TD(0), whose target is r + γV(s'). It has no interval.

Without a step size it is the batch form of Sutton and Barto's section 6.3: the values at which its
updates over all the steps seen so far come to rest, found by solving for them.
"""

import numpy as np

from mcdist.arrays import Bools, Floats, Ints, Keys
from mcdist.compiled.kernel import kernel
from mcdist.compiled.memory import borrowed
from mcdist.engine.job import Message
from mcdist.episodes.player import Episodes
from mcdist.exact.bellman import Bellman
from mcdist.exact.transitions import END, Transitions
from mcdist.jobs.constant_step import ConstantStep, ConstantSteps, openings
from mcdist.limits import check_moves
from mcdist.stats import moments
from mcdist.stats.estimate import Estimates
from mcdist.stats.index import ABSENT, Counts, HashTable, Index, locate


class TemporalDifference(ConstantStep):
    whole_returns = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.rules = self.rules._replace(window=self.rules.horizon - self.rules.may_cut)

    def ledger(self) -> "TemporalDifferences":
        return TemporalDifferences(self)

    def fold(self, trajectories: Message) -> Message:
        """Each distinct move from a pair to a next state, with its count and its total reward."""
        episodes = Episodes(**trajectories["episodes"])
        most = min(len(episodes.pair), len(episodes.pair_state) * (len(episodes.keys) + 1))
        moves, counts, rewards = Index(2, most), np.zeros(most), np.zeros(most)
        steps = episodes.pair, episodes.reward, episodes.last, episodes.counted
        with np.errstate(over="ignore"):
            _count_moves(*steps, episodes.pair_state, moves.table, counts, rewards)
        pair, after = moves.keys.T
        ended = after == END
        next_keys = np.where(ended[:, None], 0, episodes.keys[after])
        return openings(episodes) | {
            "steps": len(episodes.pair),
            "truncated": episodes.truncated,
            "total": moments.no_moments(1),
            "moves": np.column_stack([episodes.pair_keys[pair], next_keys, ended]),
            "counts": counts[: len(moves)],
            "rewards": rewards[: len(moves)],
        }


@kernel
def _count_moves(
    pairs: Ints,
    rewards: Floats,
    last: Bools,
    counted: Bools,
    pair_state: Ints,
    moves: HashTable,
    counts: Floats,
    totals: Floats,
) -> None:
    moves = borrowed(moves)
    for step in range(len(pairs)):
        if counted[step]:
            after = np.int64(pair_state[pairs[min(step + 1, len(pairs) - 1)]])
            move = locate(moves, (np.int64(pairs[step]), after | END * last[step]), True)
            counts[move] += 1
            totals[move] += rewards[step]


class TemporalDifferences(ConstantSteps):
    KEPT = (*ConstantSteps.KEPT, "moves", "_rewards")

    def __init__(self, job: ConstantStep) -> None:
        super().__init__(job)
        self._batch_form = job.alpha is None
        self.moves = Counts(2 * self.width + 2)
        self._rewards = np.zeros(self.moves.index.capacity)

    def learn(self, summary: Message) -> None:
        moves, counts, rewards = summary["moves"], summary["counts"], summary["rewards"]
        if self._batch_form:
            self.moves.add(moves, counts.astype(np.int64))
            self._rewards = self.moves.index.fit(self._rewards)
            self._rewards[self.moves.index.find(moves)] += rewards
            check_moves(len(self.moves.index))
            return
        later = self.stepped[0].at(moves[:, self.width + 1 : -1]) * (1 - moves[:, -1])
        targets = rewards + self.gamma * counts * later
        for extra, table in enumerate(self.stepped):
            keys, target, visits = _averaged(moves[:, : self.width + extra], targets, counts)
            table.follow(keys, target, visits, visits.astype(np.int64))

    def tables(self) -> list[tuple[Keys, Estimates]]:
        if not self._batch_form:
            return super().tables()
        moves, counts = self.moves.index.keys, self.moves.counts.astype(np.float64)
        rewards, states = self._rewards[: len(counts)], Index(self.width)
        origin = states.add(moves[:, : self.width])
        # A state that was only ever the last of a cut episode keeps TD's initial value, 0.
        after = states.find(moves[:, self.width + 1 : -1])
        after = np.where((moves[:, -1] == 1) | (after == ABSENT), END, after)
        outcomes = counts, after, rewards / counts
        seen = Transitions.of(states.keys, np.ones(len(states)), 1, origin, outcomes)
        values = Bellman(seen).chain(np.ones((len(states), 1))).values(self.gamma)
        targets = rewards + self.gamma * counts * np.where(after == END, 0, values[after])
        averages = (_averaged(moves[:, : self.width + n], targets, counts) for n in (0, 1))
        return [(keys, Estimates.bare(value, visits)) for keys, value, visits in averages]


def _averaged(keys: Keys, totals: Floats, counts: Floats) -> tuple[Keys, Floats, Floats]:
    """The distinct keys, the mean for each, and its count."""
    index = Index(keys.shape[1])
    rows = index.add(keys)
    visits = np.bincount(rows, counts).astype(np.float64)
    return index.keys, np.bincount(rows, totals) / visits, visits
