"""How an estimate settled, and how a policy improved."""

from typing import Any

import numpy as np

from mcdist.pictures.axes import FAINT, INK, columns, logarithmic, mark
from mcdist.results import Result


def convergence(place: Any, result: Result) -> None:
    curve = columns(result.curve or ())
    unit = "samples" if result.samples else "games" if result.games else "episodes"
    shown = curve.take(np.flatnonzero(curve.n >= min(30, curve.n[-1] / 10)))
    left, right = place.subplots(1, 2)
    _band(left, shown, "estimate")
    mark(left, result.exact, "exact")

    reach = shown.high - shown.value
    right.plot(shown.n, reach, color=INK, label="half-width")
    if result.exact is not None:
        right.plot(shown.n, np.abs(shown.value - result.exact), ".", color=INK, label="error")
    right.plot(
        shown.n,
        reach[-1] * np.sqrt(shown.n[-1] / shown.n),
        color=FAINT,
        lw=5,
        alpha=0.4,
        label="1/√n",
    )
    if (reach > 0).any():
        logarithmic(right.yaxis)
    for axes in (left, right):
        logarithmic(axes.xaxis)
        axes.set_xlabel(unit)
        axes.legend()


def learning(place: Any, result: Result) -> None:
    axes = place.subplots()
    _band(axes, columns(result.curve or ()), "return while learning, exploration included")
    mark(axes, result.optimal, "optimal")
    mark(
        axes, result.estimate.value if result.estimate else None, "the learned policy's score", ":"
    )
    logarithmic(axes.xaxis)
    axes.set_xlabel("episodes")
    axes.legend()


def _band(axes: Any, curve: Any, name: str) -> None:
    axes.fill_between(curve.n, curve.low, curve.high, color=INK, alpha=0.18, linewidth=0)
    axes.plot(curve.n, curve.value, color=INK, label=name)
