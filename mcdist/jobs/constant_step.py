"""Prediction with a constant step size, which has no interval.

A round in which a state has n targets with mean m moves its value as n textbook steps towards m
would:

    V ← V + (1 − (1 − α)ⁿ)(m − V)
"""

import math
from typing import Any

import numpy as np

from mcdist.arrays import Floats, Ints, Keys
from mcdist.compiled.kernel import inline
from mcdist.engine.job import Message
from mcdist.episodes.player import Episodes
from mcdist.jobs.prediction import Prediction, Predictions
from mcdist.limits import check_size
from mcdist.stats import moments
from mcdist.stats.estimate import Estimate, Estimates
from mcdist.stats.index import ABSENT, Counts, Index

_ROUNDS = 2000  # enough for a constant step to carry values back through long episodes


@inline
def step_size(alpha: float, targets: Any) -> Any:
    return 1 - (1 - alpha) ** targets


class Stepped:
    """Values that start at 0 and follow their targets with a constant step size."""

    KEPT = ("visits", "_values")

    def __init__(self, width: int, alpha: float) -> None:
        self.visits, self._alpha = Counts(width), alpha
        self._values = np.zeros(self.visits.index.capacity)

    def at(self, keys: Keys) -> Floats:
        rows = self.visits.index.find(keys)
        return np.where(rows == ABSENT, 0, self._values[rows])

    def follow(self, keys: Keys, target: Floats, weight: Floats, visits: Ints) -> None:
        self.visits.add(keys, visits)
        self._values = self.visits.index.fit(self._values)
        rows = self.visits.index.find(keys)
        self._values[rows] += step_size(self._alpha, weight) * (target - self._values[rows])

    def table(self) -> tuple[Keys, Estimates]:
        counts = self.visits.counts
        return self.visits.index.keys, Estimates.bare(self._values[: len(counts)], counts)


class ConstantStep(Prediction):
    averages = False

    def __post_init__(self) -> None:
        if self.alpha is not None and self.round_size is None:
            spread_out = (self.budget.count or math.inf) / _ROUNDS
            self.round_size = math.ceil(min(spread_out, self.task.batch_steps / self.length))

    def ledger(self) -> "ConstantSteps":
        return ConstantSteps(self)

    def fold(self, trajectories: Message) -> Message:
        return super().fold(trajectories) | openings(Episodes(**trajectories["episodes"]))


class ConstantSteps(Predictions):
    KEPT = (*Predictions.KEPT, "stepped", "starts")

    def __init__(self, job: ConstantStep) -> None:
        super().__init__(job)
        self.width, self.gamma = job.task.space.width, job.task.gamma
        self.stepped = [Stepped(self.width + extra, job.alpha or 0) for extra in (0, 1)]
        self.starts = Counts(self.width)

    def absorb(self, summary: Message) -> None:
        self.starts.add(**summary["starts"])
        super().absorb(summary)
        check_size(len(self.stepped[0].visits.index), self.actions_per_state)

    def learn(self, summary: Message) -> None:
        for table, part in zip(self.stepped, (summary["states"], summary["actions"]), strict=True):
            rows = part["moments"]
            target, visits = np.nan_to_num(moments.mean(rows)), rows["episodes"].astype(np.int64)
            table.follow(part["keys"], target, moments.total_weight(rows), visits)

    def tables(self) -> list[tuple[Keys, Estimates]]:
        return [table.table() for table in self.stepped]

    def estimate(self) -> Estimate:
        """The mean value of the states in which the episodes began."""
        keys, states = self.tables()[0]
        index = Index(self.width)
        index.add(keys)
        values = states.value[index.find(self.starts.index.keys)]
        value = float((values * self.starts.counts).sum() / self.starts.counts.sum())
        return Estimate(value, None, None, None, int(self.starts.counts.sum()))

    def glance(self) -> Estimate | None:
        return None

    def warnings(self) -> list[str]:
        return []


def openings(episodes: Episodes) -> Message:
    """How many episodes began in each state."""
    firsts = np.append(
        episodes.pair[:1], episodes.pair[1:].take(np.flatnonzero(episodes.last[:-1]))
    )
    by_pair = np.bincount(firsts, minlength=len(episodes.pair_state))
    counts = np.bincount(episodes.pair_state, by_pair).astype(np.int64)
    return {"starts": {"keys": episodes.keys[counts > 0], "counts": counts[counts > 0]}}
