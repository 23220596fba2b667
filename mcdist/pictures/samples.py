"""Darts, root moves, importance weights, and estimates side by side."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.patches import Circle

from mcdist.files.images import read_region
from mcdist.jobs.darts import first_darts
from mcdist.pictures.axes import FAINT, INK, TRUTH, clipped, columns, logarithmic
from mcdist.report.summary import worth
from mcdist.report.tables import ranked
from mcdist.results import Result
from mcdist.stats.estimate import Estimate

_MOST_DARTS, _MOST_MOVES = 2048, 20


def has_darts(result: Result) -> bool:
    drawable = result.command == "pi" or (
        result.command == "area" and Path(result.model or "").is_file()
    )
    return drawable and result.samples is not None


def darts(place: Any, result: Result) -> None:
    axes, settings = place.subplots(), result.settings
    count = min(result.samples or 0, _MOST_DARTS)
    x, y = first_darts(result.seed or 0, settings["bounds"], count).T
    if result.command == "pi":
        hit = x * x + y * y <= 1
        axes.add_patch(Circle((0, 0), 1, fill=False, color=TRUTH))
    else:
        inside, *_ = read_region(Path(result.model or ""), settings["color"], settings["tolerance"])
        height, width = inside.shape
        hit = inside[y.astype(int).clip(0, height - 1), x.astype(int).clip(0, width - 1)]
        axes.imshow(inside, cmap="Oranges", vmin=0, vmax=4, extent=(0, width, height, 0))
    axes.scatter(x, y, s=3, c=np.where(hit, INK, FAINT))
    axes.set(aspect="equal", title=f"the first {count:,} darts, of which {hit.sum():,} hit")


def moves(place: Any, result: Result) -> None:
    axes, shown = place.subplots(), ranked(result)[:_MOST_MOVES]
    colors = [INK if move["move"] == result.best else FAINT for move in shown]
    drawn = axes.barh(range(len(shown)), [move["visits"] for move in shown], color=colors)
    axes.bar_label(drawn, list(map(worth, shown)), padding=3, fontsize="small")
    axes.set_yticks(range(len(shown)), [clipped(move["move"]) for move in shown])
    axes.set(xlabel=f"visits, with the value for player {result.player}", xmargin=0.1)
    axes.invert_yaxis()


def compared(result: Result) -> dict[str, Estimate]:
    if result.estimate and result.versus and result.difference:
        return {"policy": result.estimate, "versus": result.versus, "difference": result.difference}
    return result.estimates or result.first_actions or {}


def estimates(place: Any, result: Result) -> None:
    axes, named = place.subplots(), compared(result)
    found = columns(named.values())
    axes.errorbar(found.value, range(len(named)), xerr=found.high - found.value, fmt="o", color=INK)
    axes.set_yticks(range(len(named)), map(clipped, named))
    marks = {
        "exact": (result.exact, TRUTH),
        "logged": (result.logged and result.logged.value, FAINT),
    }
    for name, (level, color) in marks.items():
        if level is not None:
            axes.axvline(level, color=color, linestyle="--", label=name)
            axes.legend()
    axes.set(xlabel="return, with its 95% interval", ymargin=0.15)
    axes.invert_yaxis()


def weights(place: Any, result: Result) -> None:
    axes, counts = place.subplots(), {each[0]: each[1] for each in result.weights or ()}
    zero, lows = counts.pop(0, 0), np.array(list(counts), np.float64)
    if counts:
        axes.bar(lows, list(counts.values()), width=lows * 0.9, align="edge", color=INK)
        logarithmic(axes.xaxis)
        logarithmic(axes.yaxis)
        axes.set_ylim(bottom=0.7)
    axes.set(xlabel="importance weight", ylabel="episodes")
    axes.set_title(f"{zero:,} more have weight 0; the effective sample size is {result.ess:,.0f}")
