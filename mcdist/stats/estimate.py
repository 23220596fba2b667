"""A sampled number with its 95% interval, and the rule for when that interval can be trusted."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np

from mcdist.arrays import Floats, Ints
from mcdist.stats.moments import Moments, effective_size, mean, squared_residuals

Z = NormalDist().inv_cdf(0.975)
FEWEST_EPISODES = 30
FEWEST_EVENTS = 2.5
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    """A value from `n` samples. Where no sound interval exists, the other three are None."""

    value: float
    stderr: float | None
    low: float | None
    high: float | None
    n: int

    @classmethod
    def of(cls, moments: Moments) -> "Estimate":
        return Estimates.of(moments).at(0)

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Estimate":
        return cls(*(row[name] for name in Estimates._fields))

    @property
    def half_width(self) -> float | None:
        return None if self.high is None else self.high - self.value

    def covers(self, truth: float) -> bool:
        return self.low is not None and self.high is not None and self.low <= truth <= self.high

    def times(self, factor: float) -> "Estimate":
        if self.stderr is None or self.low is None or self.high is None:
            return Estimate(self.value * factor, None, None, None, self.n)
        low, high = sorted((self.low * factor, self.high * factor))
        return Estimate(self.value * factor, self.stderr * abs(factor), low, high, self.n)

    def without_interval(self) -> "Estimate":
        return Estimate(self.value, None, None, None, self.n)


class Estimates(NamedTuple):
    """Many estimates as columns, with NaN for None."""

    value: Floats
    stderr: Floats
    low: Floats
    high: Floats
    n: Ints

    @classmethod
    def of(cls, moments: Moments, judge: Moments | None = None) -> Self:
        """Student's intervals where they are sound, going by `judge` if that is given."""
        value, size = mean(moments), effective_size(moments)
        with np.errstate(all="ignore"):
            stderr = np.sqrt(squared_residuals(moments) * size / (size - 1)) / moments["x"]
            stderr[~_sound(moments if judge is None else judge)] = np.nan
            # Fisher's expansion of Student's quantile, within 0.004 of it from 30 episodes on.
            reach = stderr * (Z + (Z**3 + Z) / (4 * (size - 1)))
        return cls(
            value, stderr, value - reach, value + reach, moments["episodes"].astype(np.int64)
        )

    @classmethod
    def bare(cls, value: Floats, n: Floats | Ints) -> Self:
        """Values that have no interval."""
        nothing = np.full(len(value), np.nan)
        return cls(value, nothing, nothing, nothing, n.astype(np.int64))

    def at(self, row: int) -> Estimate:
        value, stderr, low, high, n = (column[row].item() for column in self)
        if math.isfinite(stderr):
            return Estimate(value, stderr, low, high, n)
        return Estimate(value, None, None, None, n)

    def take(self, rows: Ints) -> "Estimates":
        value, stderr, low, high, n = self
        return Estimates(value[rows], stderr[rows], low[rows], high[rows], n[rows])


def _sound(moments: Moments) -> np.ndarray:
    """Whether the central limit theorem has had a chance to work.

    That takes enough episodes, and a variance that no single one dominates (Lindeberg's
    condition). For a rare event, `events` is about the number of times that it has been seen.
    """
    value = mean(moments)
    farthest = np.maximum(moments["highest"] - value, value - moments["lowest"])
    events = squared_residuals(moments) * moments["episodes"] / moments["xx"] / farthest**2
    varies = farthest > _ROUNDING * np.abs(value)
    enough = effective_size(moments) >= FEWEST_EPISODES
    return np.asarray(enough & varies & (events >= FEWEST_EVENTS))
