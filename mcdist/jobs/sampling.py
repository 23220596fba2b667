"""The ledger of a job that draws independent samples until its budget is spent."""

import math
import secrets
from dataclasses import astuple, dataclass
from typing import Any

from mcdist.engine.job import Batch, Message, Progress
from mcdist.errors import InputError
from mcdist.limits import MAX_COUNT, whole
from mcdist.stats import moments
from mcdist.stats.estimate import Estimate

_LONG_RUN, _LONG_BATCH = 8192, 4
"""After so many batches they become so many times larger, for a learner that has hundreds of
workers. A run on a few cores is then minutes old, and a batch still takes 0.1 s."""
GENTLE_GROWTH = 1 / 16
"""For plain Python, where a sample may take any time. Were the last batch half of the run, workers
could not share it, and a limit on time would be overshot by as much."""
_FEWEST_TO_STOP = 500
"""Stopping on a variance that happens to look small would bias the interval of a shorter run."""


@dataclass(frozen=True)
class Budget:
    """A run stops at the first of these that it reaches."""

    count: int | None = None
    half_width: float | None = None
    seconds: float | None = None

    @classmethod
    def checked(
        cls, unit: str, count: Any, half_width: float | None, seconds: float | None
    ) -> "Budget":
        for name, value in (("--half-width", half_width), ("--max-time", seconds)):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be a number above 0, not {value:g}.")
        return cls(None if count is None else whole(f"--{unit}", count), half_width, seconds)

    @property
    def is_open(self) -> bool:
        return self == Budget()

    def used(self, count: int, seconds: float) -> float:
        """The share of the count or of the time that is spent, whichever is larger."""
        return max(count / (self.count or math.inf), seconds / (self.seconds or math.inf))


def seed_or_random(seed: int | None) -> int:
    return secrets.randbelow(10**9) if seed is None else whole("--seed", seed, 0, 2**63 - 1)


class Sampling:
    """Batches grow from 1, which traces the convergence, up to a fixed size."""

    activity, unit = "Sampling", "samples"
    KEPT: tuple[str, ...] = ("total", "count", "_curve", "_merged", "_seconds")

    def __init__(self, budget: Budget, largest: int, patience: int, growth: float = 1) -> None:
        """`patience` is how many samples `--half-width` alone waits for any interval at all. A
        batch is `growth` times all those before it or, if that is 0, always the largest."""
        self.budget, self.finished = budget, False
        self.total = moments.no_moments(1)
        self.count = 0
        self._curve: list[Any] = []
        self._largest, self._patience = largest, patience
        self._growth, self._smallest = growth, 1 if growth else largest
        self._long = _LONG_RUN * largest if growth else math.inf
        self._merged, self._seconds = 0, 0.0

    def restored(self) -> None:
        self._judge()  # the budget may be a new one

    def _judge(self) -> None:
        self.finished = (
            self.budget.used(self.count, self._seconds) >= 1 or self._precise_or_hopeless()
        )

    @property
    def curve(self) -> list[Estimate]:
        return [Estimate(*point) for point in self._curve]

    def estimate(self) -> Estimate:
        return Estimate.of(self.total)

    def glance(self) -> Estimate | None:
        """The estimate so far, if it is cheap to have."""
        return self.estimate() if self.count else None

    def governing(self) -> Estimate:
        """The estimate to which `--half-width` applies."""
        return self.estimate()

    def absorb(self, summary: Message) -> None:
        moments.add_to(self.total, summary["total"])

    def planned(self) -> int:
        return self._merged + self._beyond(self.budget.count or MAX_COUNT, math.inf)[0]

    def batch(self, number: int) -> Batch:
        first = self._beyond(math.inf, number - self._merged)[1]
        size = min(self._size(first), (self.budget.count or MAX_COUNT) - first)
        return Batch(number, first, size)

    def merge(self, batch: Batch, summary: Message, seconds: float) -> None:
        self.absorb(summary)
        self._merged, self.count, self._seconds = self._merged + 1, self.count + batch.size, seconds
        self._judge()
        due = self.finished or not self._curve or self.count >= 1.5 * self._curve[-1][-1]
        if due and (estimate := self.glance()) is not None:
            self._curve.append(astuple(estimate))

    def progress(self) -> Progress:
        done = max(self.budget.used(self.count, self._seconds), self._share_of_precision())
        return Progress(self.activity, self.count, self.unit, min(done, 1) or None, self.glance())

    def warnings(self) -> list[str]:
        if self.governing().half_width is None:
            asked = ", and --half-width was not reached" * (self.budget.half_width is not None)
            return [f"There is no interval{asked}: {self.why_no_interval()}"]
        if self.budget.half_width is not None and self._share_of_precision() < 1:
            return ["The budget ran out before --half-width was reached."]
        return []

    def why_no_interval(self) -> str:
        if self.count > 1 and self.total["lowest"][0] == self.total["highest"][0]:
            return f"all the {self.unit} gave the same value, but a rare event may be unseen."
        return f"there are too few {self.unit}, or too few of them carry all the variance."

    def _size(self, first: int) -> int:
        if first >= self._long:
            return self._largest * _LONG_BATCH
        return min(max(int(first * self._growth), self._smallest), self._largest)

    def _beyond(self, count: float, batches: float) -> tuple[int, int]:
        """Going on from what is merged, until either is reached: the batches and the count."""
        taken, first = 0, self.count
        while taken < batches and first < count:
            size = self._size(first)
            alike_until = min(count, self._long if first < self._long else math.inf)
            run = math.ceil(min(batches - taken, (alike_until - first) / size))
            run = run if size >= self._largest else 1
            taken, first = taken + run, first + run * size
        return taken, first

    def _share_of_precision(self) -> float:
        if self.budget.half_width is None or not self.count:
            return 0.0
        reached = self.governing().half_width
        return 0.0 if reached is None else (self.budget.half_width / reached) ** 2

    def _precise_or_hopeless(self) -> bool:
        if self.budget.half_width is None or self.count < _FEWEST_TO_STOP:
            return False
        share = self._share_of_precision()
        if self.budget.count or self.budget.seconds:
            return share >= 1
        if self.governing().half_width is None:
            return self.count >= self._patience
        if self.count > share * MAX_COUNT:
            raise InputError(
                f"--half-width {self.budget.half_width:g} would take more than {MAX_COUNT:.0e} "
                f"{self.unit}, which is the limit. Ask for a wider one."
            )
        return share >= 1
