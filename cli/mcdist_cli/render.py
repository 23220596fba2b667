"""Results on the terminal."""

import inspect
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import click
from rich.table import Table
from rich.text import Text

from mcdist.engine.job import Progress
from mcdist.models.catalog import BUILT_IN, parameters
from mcdist.models.contract import label_text
from mcdist.results import Result, Values
from mcdist.stats.estimate import Estimate
from mcdist_cli import charts, games, numbers
from mcdist_cli.progress import describe
from mcdist_cli.terminal import columns, grid, text, write, write_json

if TYPE_CHECKING:
    from mcdist.commands.check import Report

_MOST_ROWS = 24
_UNITS = ("episodes", "samples", "simulations", "games")
_TITLES = {"pi": "π by darts", "area": "Area in pixels", "integrate": "Integral"}


def show(result: Result, as_json: bool) -> None:
    try:
        _show(result, as_json)
    finally:
        for warning in result.warnings:
            click.echo(f"Warning: {warning}", err=True)


def _show(result: Result, as_json: bool) -> None:
    if as_json:
        for each in result.positions or [result]:
            write_json(each.to_json() | {"run": vars(result.run)})
        return
    write(text(_title(result), "bold"))
    for note in result.notes:
        write(text(note, "dim"))
    for part in _tables(result):
        write()
        write(part)
    write()
    write(grid(_summary(result)))


def show_check(report: "Report", as_json: bool) -> None:
    if as_json:
        return write_json(vars(report))
    for note in report.notes:
        write(text(note, "dim"))
    for passed in report.passed:
        write(Text.assemble(("ok  ", "green"), passed))
    for problem in report.problems:
        click.echo(f"Problem: {problem}", err=True)
    write(text(f"{report.model} {'fails' if report.problems else 'passes'}.", "bold"))
    return None


def show_models(as_json: bool) -> None:
    models: list[dict[str, Any]] = [
        {
            "name": name,
            "about": (inspect.getdoc(factory) or "").splitlines()[0],
            "parameters": {key: str(value).lower() for key, value in parameters(factory).items()},
        }
        for name, factory in BUILT_IN.items()
    ]
    if as_json:
        return write_json({"models": models})
    rows = []
    for model in models:
        rows.append((model["name"], model["about"]))
        if settings := " ".join(f"{k}={v}" for k, v in model["parameters"].items()):
            rows.append(("", f"--set {settings}"))
    rows.append(("your own", "gym:ID, TABLE.csv, TABLE.parquet, openspiel:NAME or FILE.py:Name"))
    return write(grid(rows))


def _title(result: Result) -> str:
    if result.command in _TITLES:
        return ": ".join(filter(None, (_TITLES[result.command], result.model)))
    settings = {name: value for name, value in result.settings.items() if name != "params"}
    if "epsilon" in settings:
        settings["epsilon"] = ":".join(f"{each:g}" for each in dict.fromkeys(settings["epsilon"]))
    if settings.get("averaging") == "recent":
        del settings["averaging"]
    words = [
        f"{name.replace('_', '-')} {f'{value:g}' if isinstance(value, float) else value}"
        for name, value in settings.items()
    ]
    how = ", ".join(filter(None, (result.method, *words))) or result.command
    return f"{result.model or 'a model'}: {how}"


def _tables(result: Result) -> Iterator[Any]:
    yield from games.tables(result)
    if result.estimates is not None:
        rows = (
            (name.replace("_", " "), _with_interval(each))
            for name, each in result.estimates.items()
        )
        yield grid(rows)
    states = result.states
    if states is None:
        return
    if result.chart is not None:
        yield from charts.policy_chart(result.chart)
    elif result.first_actions is not None:
        yield grid((action, _with_interval(each)) for action, each in result.first_actions.items())
    elif result.house_edge is not None:
        return
    elif (
        result.model == "blackjack" and len(states) > _MOST_ROWS and "start" not in result.settings
    ):
        yield from charts.blackjack_values(states)
    else:
        yield _state_table(states)
        if len(states) > _MOST_ROWS:
            yield Text(
                f"… and {len(states) - _MOST_ROWS:,} more states: --json has them all.", "dim"
            )


def _state_table(states: Values) -> Table:
    rows = list(states.rows(_MOST_ROWS))
    extras = [name for name in ("exact", "frequency", "stationary") if name in rows[0]]
    acts, sampled = "action" in rows[0], any(row["n"] for row in rows)
    lines = []
    for row in rows:
        cells = [label_text(row["state"])]
        if acts:
            cells.append(f"{row['action']}{' (close call)' * bool(row.get('close'))}")
        found = Estimate(*(row[name] for name in ("value", "stderr", "low", "high", "n")))
        cells.append(numbers.estimate(found))
        cells += [numbers.value(row[name], found if name == "exact" else None) for name in extras]
        lines.append(cells + [f"{row['n']:,}"] * sampled)
    return columns(
        ("state", "action")[: 1 + acts], ("value", *extras, *["episodes"] * sampled), lines
    )


def _summary(result: Result) -> Iterator[tuple[str, str]]:
    found = result.estimate
    if found is not None:
        yield (
            "score" if result.command in ("control", "match") else "estimate",
            _with_interval(found),
        )
    for name, exact in (("exact", result.exact), ("optimal", result.optimal)):
        if exact is not None and result.best is None:
            yield name, f"{exact:.10g}" if result.command == "pi" else numbers.value(exact)
    if result.versus is not None and result.difference is not None:
        yield "versus", numbers.estimate(result.versus)
        yield "difference", _with_interval(result.difference)
        if result.exact_difference is not None:
            yield "  exact", numbers.value(result.exact_difference)
    if result.house_edge is not None:
        yield "house edge", _with_interval(result.house_edge).replace("  (", " percent  (", 1)
        yield "deviation", f"{numbers.value(result.deviation)} for a hand"
    if result.logged is not None and result.lift is not None:
        yield "logged", _with_interval(result.logged)
        yield "lift", _with_interval(result.lift)
    if result.outcomes is not None:
        rates = (f"{name} {rate.value:.2%}" for name, rate in result.outcomes.items())
        yield "outcomes", ", ".join(rates)
    elif result.quantiles is not None:
        shown = islice(result.quantiles.items(), 1, len(result.quantiles) - 1)
        yield "quantiles", ", ".join(f"{float(q):.0%} {each.value:.4g}" for q, each in shown)
    if result.ess is not None:
        yield "ess", f"{result.ess:,.0f} effective episodes"
    if (verdict := result.verdict) is not None:
        mean, largest = (numbers.value(verdict[f"{name}_weight"]) for name in ("mean", "largest"))
        yield "weights", f"mean {mean}, largest {largest}"
        reasons = " Also, ".join(verdict["reasons"])
        yield "verdict", "Trustworthy." if verdict["trusted"] else f"Untrustworthy: {reasons}"
    yield from games.summary(result)
    if (so_far := result.unfinished) is not None:
        progress = Progress(*(so_far[name] for name in Progress._fields[:-1]))
        yield "unfinished", f"{describe(progress)} That was at {so_far['time']}."
    for unit in (unit for unit in _UNITS if getattr(result, unit) is not None):
        count, run = getattr(result, unit), result.run
        cut = f" ({result.truncated:,} cut)" if result.truncated else ""
        place = f"{run.workers} Ray worker{'s' * (run.workers > 1)}" if run.workers else "one core"
        place = "this machine" if result.command == "ope" else place
        yield "run", f"{count:,} {unit}{cut} in {numbers.duration(run.seconds)} on {place}"
        if run.trajectory_batches:
            yield (
                "shipped",
                f"{numbers.short(run.bytes_sent)}B, trajectories included",
            )
        if run.retries:
            yield "retried", f"{run.retries:,} batches that were lost or late"
    if result.seed is not None:
        yield "seed", str(result.seed)
    if result.run.folder is not None:
        yield "saved", result.run.folder


def _with_interval(found: Estimate) -> str:
    if found.low is None:
        return f"{numbers.estimate(found)}  (no interval)"
    low, high = (numbers.value(end, found) for end in (found.low, found.high))
    return f"{numbers.estimate(found)}  (95%: {low} to {high})"
