"""What the pictures do alike."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from mcdist.report import numbers
from mcdist.stats.estimate import Estimate, Estimates

INK, TRUTH, FAINT = "#1f5fa8", "#c0392b", "#9aa5b1"
_LONGEST_LABEL = 24


def columns(estimates: Iterable[Estimate]) -> Estimates:
    rows = [(each.value, each.stderr, each.low, each.high, each.n) for each in estimates]
    return Estimates(*np.array(rows, np.float64).T)


def logarithmic(axis: Any) -> None:
    """Matplotlib's own labels for such an axis are mathematics, which is turned off."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda number, _: numbers.short(number)))
    axis.set_minor_formatter(NullFormatter())


def mark(axes: Any, level: float | None, name: str, style: str = "--") -> None:
    if level is not None:
        axes.axhline(level, color=TRUTH, linestyle=style, linewidth=1, label=name)


def clipped(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
