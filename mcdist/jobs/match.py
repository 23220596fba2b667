"""A match: a batch is one whole game, and the first engine takes each seat in turn."""

import math

import numpy as np

from mcdist.compiled.stream import Stream, generator
from mcdist.engine.job import Batch, Message
from mcdist.errors import RunError
from mcdist.games.referee import Referee
from mcdist.jobs.sampling import Budget, Sampling
from mcdist.jobs.search import PLAYING, SEARCHING
from mcdist.limits import LONGEST_GAME
from mcdist.stats.estimate import Estimate, Z
from mcdist.trees.contestants import Contestant

RESULTS = ("win", "draw", "loss")
_WIN, _DRAW, _LOSS = range(3)
_POINTS = np.array([1, 0.5, 0])


class Match:
    def __init__(
        self, referee: Referee, engines: list[Contestant], budget: Budget, seed: int
    ) -> None:
        self._referee, self._engines, self._budget, self._seed = referee, engines, budget, seed

    def ledger(self) -> "Scores":
        return Scores(self._budget, self._referee.game.players)

    def simulate(self, batch: Batch) -> Message:
        seat = batch.number % self._referee.game.players
        return {"seat": seat, "result": self._play(batch.number, seat)}

    def _play(self, number: int, seat: int) -> int:
        """How the first engine fares in this seat, against the second in all the others."""
        referee, rng = self._referee, Stream(generator(self._seed, PLAYING, number))
        position, history = referee.opening(rng), list[int]()
        for engine in self._engines:
            engine.begin()
        while not position.done:
            if position.ply == LONGEST_GAME:
                raise RunError(f"A game of {referee.name} has not ended in {LONGEST_GAME:,} moves.")
            stream = self._seed, SEARCHING, number, position.ply
            action = self._engines[referee.turn(position) != seat].move(position, history, stream)
            if action is None:
                return _DRAW
            history.append(action)
            position = referee.play(position, action, rng)
        rivals = list(position.returns)
        own = rivals.pop(seat)
        return _WIN if own > max(rivals) else _LOSS if own < max(rivals) else _DRAW


class Scores(Sampling):
    activity, unit = "Playing", "games"
    KEPT = (*Sampling.KEPT, "record")

    def __init__(self, budget: Budget, players: int) -> None:
        super().__init__(budget, largest=1, patience=0, growth=0)
        self.record = np.zeros((players, len(RESULTS)), np.int64)  # by the first engine's seat

    def absorb(self, summary: Message) -> None:
        self.record[summary["seat"], summary["result"]] += 1

    def estimate(self) -> Estimate:
        """The share of the points, with Agresti and Coull's interval: the usual one after adding
        two wins and two losses, which holds for few games and for a clean sweep."""
        record = self.record.sum(axis=0)
        padded = record + np.array([1, 0, 1]) * Z**2 / 2
        middle = float(padded @ _POINTS / padded.sum())
        stderr = math.sqrt(padded @ (_POINTS - middle) ** 2) / float(padded.sum())
        low, high = max(middle - Z * stderr, 0), min(middle + Z * stderr, 1)
        return Estimate(float(record @ _POINTS) / self.count, stderr, low, high, self.count)


def elo(score: Estimate) -> Estimate:
    """The difference in rating that would give this score. It is infinite at 0 and at 1."""
    shares = np.array([score.value, score.low, score.high])
    with np.errstate(divide="ignore"):
        value, low, high = (400 * np.log10(shares / (1 - shares))).tolist()
    return Estimate(value, None, low, high, score.n)
