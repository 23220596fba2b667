"""An experiment's settings as lines: by the budget, or else along the last option of its grid."""

from collections import defaultdict
from typing import Any

import numpy as np

from mcdist.pictures.axes import FAINT, logarithmic, mark
from mcdist.report import numbers
from mcdist.results import Result

_MOST_NAMED = 12


def lines(place: Any, result: Result) -> None:
    wishes, summary, axes = result.picture or {}, result.summary or [], place.subplots()
    options = list(summary[0])[: list(summary[0]).index("value")]
    y, apart = wishes.get("y", "value"), wishes.get("each", False)
    x = wishes.get("x") or ("n" if result.curves or not options else options[-1])
    along_curves = x == "n" and bool(result.curves)
    named_by = [option for option in options if option != x]

    series: dict[str, dict[Any, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in (result.curves if along_curves else result.rows) or ():
        name = ", ".join(f"{option} {numbers.setting(row[option])}" for option in named_by)
        series[name + f" #{row['repetition']}" * apart][_place(row[x])].append(_measure(row, y))
    drawn = []
    for points in series.values():
        mean = np.array([np.mean(each) for each in points.values()])
        reach = np.array(
            [2 * np.std(each) / max(len(each) - 1, 1) ** 0.5 for each in points.values()]
        )
        ends = np.array([mean, mean - reach, mean + reach])
        if y.endswith("error"):  # a mean of squares errs by a factor, and is never below 0
            ends[1] = mean * mean / np.maximum(ends[2], 1e-300)
            ends = ends if y == "squared_error" else np.sqrt(ends)
        (line,) = axes.plot(list(points), ends[0], "-" if along_curves else "o-", lw=1.2, ms=3)
        axes.fill_between(list(points), *ends[1:], color=line.get_color(), alpha=0.15, linewidth=0)
        drawn.append(line)
    if not apart and named_by and len(drawn) <= _MOST_NAMED:
        axes.legend(drawn, series)

    if y == "value" and len({cell["exact"] for cell in summary}) == 1:
        mark(axes, summary[0]["exact"], "exact")
    if y == "error" and along_curves:
        ends, last = np.array([min(points), max(points)]), np.sqrt(mean[-3:].mean())
        axes.plot(ends, last * np.sqrt(list(points)[-2] / ends), ":", color=FAINT)
        axes.set_title("the dotted line falls as 1/√n")
        logarithmic(axes.yaxis)
    if along_curves or x in ("episodes", "samples", "simulations"):
        logarithmic(axes.xaxis)
    unit = {"pi": "samples", "area": "samples", "integrate": "samples", "match": "games"}
    axes.set_xlabel(unit.get(result.method or "", "episodes") if x == "n" else x)
    axes.set(ylabel=y.replace("_", " "), xlim=wishes.get("xlim"), ylim=wishes.get("ylim"))


def _place(value: Any) -> Any:
    return value if type(value) in (int, float) else numbers.setting(value)


def _measure(row: dict[str, Any], name: str) -> float:
    """Errors are averaged as squares. An estimate with no weight yet is 0, as in the textbook."""
    if name in ("error", "squared_error"):
        return float(
            (
                np.nan_to_num(row["value"] or 0.0)
                - (np.nan if row["exact"] is None else row["exact"])
            )
            ** 2
        )
    value = np.nan if row.get(name) is None else float(row[name])
    return value**2 if name == "state_error" else value
