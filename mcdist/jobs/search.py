"""Root-parallel search: a batch is one whole tree, and the learner merges the roots."""

import math

from mcdist.engine import wire
from mcdist.engine.job import Batch, Message, Progress
from mcdist.games.referee import Position, Referee
from mcdist.trees.roots import Root, Verdict, merged
from mcdist.trees.searcher import Searcher
from mcdist.trees.settings import Settings

SETTING_UP, SEARCHING, PLAYING = range(3)
"""The first step of a stream's path."""


class Search:
    def __init__(
        self,
        referee: Referee,
        positions: list[Position],
        settings: Settings,
        seed: int,
        at_once: int,
    ) -> None:
        self.positions, self.settings = positions, settings.completed(referee, at_once)
        self.trees, self._seed = self.settings.trees or 1, seed
        self._seconds = settings.max_time and settings.max_time / math.ceil(self.trees / at_once)
        self._searcher = Searcher(referee, self.settings, settings.memory)
        self._searcher.warm(positions[0])

    def ledger(self) -> "Verdicts":
        return Verdicts(self)

    def simulate(self, batch: Batch) -> Message:
        if not batch.size:
            return {}
        position, tree = wire.unpack(batch.orders).values()
        budget = self.settings.share(tree), self._seconds
        self._searcher.clear()
        stream = self._seed, SEARCHING, tree  # the same wherever a position stands in a file
        return self._searcher.search(self.positions[position], stream, *budget)._asdict()


class Verdicts:
    KEPT = ("_trees", "_batches", "_merged", "_roots", "_verdicts", "_simulations")

    def __init__(self, job: Search) -> None:
        self._trees, self._merge = job.trees, job.settings.merge
        self._batches = job.trees * len(job.positions)
        self._merged = self._simulations = 0
        self._roots: list[Message] = []  # of the position that is being merged
        self._verdicts: list[Message] = []

    @property
    def finished(self) -> bool:
        return self._merged == self._batches

    @property
    def verdicts(self) -> list[Verdict]:
        return [
            Verdict(Root(**each["root"]), each["trees"], each["agreeing"])
            for each in self._verdicts
        ]

    def planned(self) -> int:
        return self._batches

    def batch(self, number: int) -> Batch:
        """Once a tree has solved a position, its other trees are empty."""
        position, tree = divmod(number, self._trees)
        size = 0 if self._solved() and position == len(self._verdicts) else 1
        return Batch(number, number, size, wire.pack({"position": position, "tree": tree}))

    def merge(self, batch: Batch, summary: Message, seconds: float) -> None:
        if not self._solved():
            self._roots.append(summary)
            self._simulations += summary["simulations"]
        self._merged += 1
        if self._merged % self._trees == 0:
            verdict = merged([Root(**root) for root in self._roots], self._merge)
            self._verdicts.append(verdict._asdict() | {"root": verdict.root._asdict()})
            self._roots = []

    def progress(self) -> Progress:
        done = self._merged / self._batches
        return Progress("Searching", self._simulations, "simulations", done or None)

    def _solved(self) -> bool:
        return bool(self._roots) and self._roots[-1]["solved"]
