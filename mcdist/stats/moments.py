"""Running sums from which a mean and its standard error follow, and which merge.

Every estimator here is a ratio Σy / Σx over independent episodes:

    estimator                       x                   y
    first-visit                     1                   the return G
    every-visit                     visits              ΣG over the visits
    ordinary importance sampling    visits              ΣρG
    weighted importance sampling    Σρ                  ΣρG

Its variance is Σ(y − mean·x)² / (Σx)², by the delta method. The sums are kept for the residual
r = y − center·x, where the center is the first return seen, so that a large mean does not cancel
a small variance. Weights count in units of 2^scale, so that a product of thousands of ratios keeps
its digits.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcdist.arrays import Floats, Ints, Keys, record
from mcdist.compiled.kernel import inline, kernel
from mcdist.compiled.memory import AHEAD, prefetch
from mcdist.stats.index import Index

FIELDS = ("episodes", "center", "x", "r", "xx", "xr", "rr", "lowest", "highest", "scale")
MOMENTS = record(**dict.fromkeys(FIELDS, "f8"))
Moments: TypeAlias = NDArray[Any]


def no_moments(count: int) -> Moments:
    return np.zeros(count, MOMENTS)


def of_sample(values: Floats, weights: Floats | None = None, scale: float = 0.0) -> Moments:
    """The moments of one value from each episode."""
    return np.array([(*_sum_sample(values, weights), scale)], MOMENTS)


def of_successes(successes: int, trials: int) -> Moments:
    """The moments of a sample of ones and zeros."""
    extremes = successes == trials, successes > 0
    sums = trials, successes, trials, successes, successes
    return np.array([(trials, 0, *sums, *extremes, 0)], MOMENTS)


def scaled(moments: Moments, factor: float) -> Moments:
    """The moments that the same sample would have with each value times a positive factor."""
    result = moments.copy()
    for name in ("center", "r", "xr", "rr", "rr", "lowest", "highest"):  # rr is a square
        result[name] *= factor
    return result


def mean(moments: Moments) -> Floats:
    """NaN where there is no weight."""
    with np.errstate(all="ignore"):
        return np.asarray(moments["center"] + moments["r"] / moments["x"] + 0.0)


def squared_residuals(moments: Moments) -> Floats:
    """Σ(y − mean·x)²."""
    with np.errstate(all="ignore"):
        shift = moments["r"] / moments["x"]
        squares = moments["rr"] - 2 * shift * moments["xr"] + shift**2 * moments["xx"]
    return np.asarray(np.maximum(squares, 0))


def effective_size(moments: Moments) -> Floats:
    """Kish's (Σx)² / Σx²: how many equally weighted episodes would be as informative."""
    sizes = np.zeros(moments.shape)
    np.divide(moments["x"] ** 2, moments["xx"], out=sizes, where=moments["xx"] > 0)
    return sizes


def total_weight(moments: Moments) -> Floats:
    return np.asarray(moments["x"] * np.exp2(moments["scale"]))


@inline
def rescale(row: Any, scale: float, has_weight: bool) -> float:
    """Ready a row for weights in units of 2^scale. Returns the factor that converts them."""
    if scale == row.scale or not has_weight:
        return 1.0
    if scale < row.scale and row.x > 0:
        return float(2.0 ** (scale - row.scale))
    factor = 2.0 ** min(row.scale - scale, 0.0)
    row.x, row.r = row.x * factor, row.r * factor
    row.xx, row.xr, row.rr = row.xx * factor**2, row.xr * factor**2, row.rr * factor**2
    row.scale = scale
    return 1.0


@inline
def include(row: Any, other: Any) -> None:
    if other.episodes == 0:
        return
    if row.x == 0:
        row.center, row.lowest, row.highest = other.center, other.lowest, other.highest
    factor = rescale(row, other.scale, other.x > 0)
    shift = other.center - row.center
    row.episodes += other.episodes
    row.x += factor * other.x
    row.r += factor * (other.r + shift * other.x)
    row.xx += factor**2 * other.xx
    row.xr += factor**2 * (other.xr + shift * other.xx)
    row.rr += factor**2 * (other.rr + 2 * shift * other.xr + shift**2 * other.xx)
    row.lowest, row.highest = min(row.lowest, other.lowest), max(row.highest, other.highest)


@kernel
def merge(into: Moments, rows: Ints, moments: Moments) -> None:
    """Add `moments[i]` to `into[rows[i]]`."""
    for i in range(len(rows)):
        coming = rows[min(i + AHEAD, len(rows) - 1)]
        prefetch(into, coming)
        prefetch(into, coming + 1)  # a row spans two lines of the cache
        include(into[rows[i]], moments[i])


def add_to(total: Moments, moments: Moments) -> None:
    """Merge row by row."""
    merge(total, np.arange(len(total)), moments)


@kernel
def _sum_sample(values: Floats, weights: Floats | None) -> tuple[float, ...]:
    center = lowest = highest = values[0]
    sum_x = sum_r = sum_xx = sum_xr = sum_rr = 0.0
    for i in range(len(values)):
        x = 1.0 if weights is None else weights[i]
        r = x * (values[i] - center)
        sum_x, sum_r = sum_x + x, sum_r + r
        sum_xx, sum_xr, sum_rr = sum_xx + x * x, sum_xr + x * r, sum_rr + r * r
        lowest = values[i] if values[i] < lowest else lowest
        highest = values[i] if values[i] > highest else highest
    return float(len(values)), center, sum_x, sum_r, sum_xx, sum_xr, sum_rr, lowest, highest


class Tally:
    """Moments for each key that has been met."""

    KEPT = ("index", "_moments")

    def __init__(self, width: int) -> None:
        self.index = Index(width)
        self._moments = no_moments(self.index.capacity)

    @property
    def keys(self) -> Keys:
        return self.index.keys

    @property
    def moments(self) -> Moments:
        return self._moments[: len(self.index)]

    def add(self, keys: Keys, moments: Moments) -> None:
        rows = self.index.add(keys)
        self._moments = self.index.fit(self._moments)
        merge(self._moments, rows, moments)
