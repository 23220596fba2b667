"""A result's title, and its findings as pairs of a name and some words."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeAlias

from mcdist.engine.job import Progress
from mcdist.report import numbers
from mcdist.results import Result

Lines: TypeAlias = Iterator[tuple[str, str]]

_TITLES = {"pi": "π by darts", "area": "Area in pixels", "integrate": "Integral"}
_UNITS = ("runs", "episodes", "samples", "simulations", "games")


def title(result: Result) -> str:
    if result.command in _TITLES:
        return ": ".join(filter(None, (_TITLES[result.command], result.model)))
    settings = dict(result.settings)
    settings = settings.pop("params", {}) | settings
    if isinstance(settings.get("epsilon"), list):
        settings["epsilon"] = ":".join(f"{each:g}" for each in dict.fromkeys(settings["epsilon"]))
    if settings.get("averaging") == "recent":
        del settings["averaging"]
    words = [
        f"{name.replace('_', '-')} {numbers.setting(value)}" for name, value in settings.items()
    ]
    how = ", ".join(filter(None, (result.method, *words))) or result.command
    return f"{result.model or 'a model'}: {how}"


def findings(result: Result) -> Lines:
    for part in (_values, _spread, _trust, _moves, _work):
        yield from part(result)


def describe(progress: Progress) -> str:
    done = f": {progress.done:,} {progress.unit}" if progress.done else ""
    share = f" ({progress.fraction:.0%})" if progress.fraction else ""
    found = f", estimate {numbers.estimate(progress.estimate)}" if progress.estimate else ""
    return f"{progress.activity}{done}{share}{found}."


def verdict_in_words(verdict: dict[str, Any]) -> str:
    reasons = " Also, ".join(verdict["reasons"])
    return "Trustworthy." if verdict["trusted"] else f"Untrustworthy: {reasons}"


def worth(move: dict[str, Any]) -> str:
    if move["value"] is None:
        return numbers.value(None)
    return f"proven {move['value']:.6g}" if move["proven"] else f"{move['value']:+.3f}"


def worth_of_best(result: Result) -> str:
    return next(worth(move) for move in result.moves or () if move["move"] == result.best)


def _values(result: Result) -> Lines:
    if result.estimate is not None:
        name = "score" if result.command in ("control", "match") else "estimate"
        yield name, numbers.with_interval(result.estimate)
    for name, exact in (("exact", result.exact), ("optimal", result.optimal)):
        if exact is not None and result.best is None:
            yield name, f"{exact:.10g}" if result.command == "pi" else numbers.value(exact)
    if result.house_edge is not None:
        yield "house edge", numbers.with_interval(result.house_edge, "%")
    for name in ("versus", "difference", "logged", "lift"):
        if (found := getattr(result, name)) is not None:
            yield name, numbers.with_interval(found)
    if result.exact_difference is not None:
        yield "  exact", numbers.value(result.exact_difference)


def _spread(result: Result) -> Lines:
    if result.house_edge is not None:
        yield "deviation", f"{numbers.value(result.deviation)} for a hand"
    if result.outcomes is not None:
        yield "outcomes", ", ".join(f"{k} {rate.value:.2%}" for k, rate in result.outcomes.items())
    elif result.quantiles is not None:
        shown = islice(result.quantiles.items(), 1, len(result.quantiles) - 1)
        yield "quantiles", ", ".join(f"{float(q):.0%} {each.value:.4g}" for q, each in shown)


def _trust(result: Result) -> Lines:
    if result.ess is not None:
        yield "ess", f"{result.ess:,.0f} effective episodes"
    if (verdict := result.verdict) is not None:
        mean, largest = (numbers.value(verdict[f"{name}_weight"]) for name in ("mean", "largest"))
        yield "weights", f"mean {mean}, largest {largest}"
        yield "verdict", verdict_in_words(verdict)


def _moves(result: Result) -> Lines:
    if result.best is not None:
        yield "best", f"{result.best}  ({worth_of_best(result)} for player {result.player})"
        yield "line", " ".join(result.line or ())
    if result.agreement is not None and (trees := result.trees or 1) > 1:
        yield "agreement", f"{round(result.agreement * trees)} of {trees} trees choose it"
    if result.elo is not None and result.estimate is not None:
        # JSON has no infinity, so a saved run has lost those ends.
        sweep = math.copysign(math.inf, result.estimate.value - 0.5)
        ends = (result.elo.value, sweep), (result.elo.low, -math.inf), (result.elo.high, math.inf)
        value, low, high = (f"{far if end is None else end:+.0f}" for end, far in ends)
        yield "elo", f"{value}  (95%: {low} to {high})".replace("inf", "∞")


def _work(result: Result) -> Lines:
    run = result.run
    if (so_far := result.unfinished) is not None:
        progress = Progress(*(so_far[name] for name in Progress._fields[:-1]))
        yield "unfinished", f"{describe(progress)} That was at {so_far['time']}."
    for unit, count in ((unit, n) for unit in _UNITS if (n := getattr(result, unit)) is not None):
        work = f"{count:,} {unit[:-1] if count == 1 else unit}"
        cut = f" ({result.truncated:,} cut)" if result.truncated else ""
        place = f" on {run.workers} Ray worker{'s' * (run.workers > 1)}" if run.workers else ""
        yield "run", f"{work}{cut} in {numbers.duration(run.seconds)}{place}"
    if run.trajectory_batches:
        yield "shipped", f"{numbers.short(run.bytes_sent)}B, trajectories included"
    if run.retries:
        yield "retried", f"{run.retries:,} batches that were lost or late"
    if result.seed is not None:
        yield "seed", str(result.seed)
    if run.folder is not None:
        yield "saved", run.folder
