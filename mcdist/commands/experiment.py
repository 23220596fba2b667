"""`run`: a grid of settings, each repeated."""

import contextlib
import functools
import math
import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

import mcdist
from mcdist import usercode
from mcdist.commands.options import Out, command
from mcdist.commands.policies import open_policy
from mcdist.engine.executor import Executor
from mcdist.errors import InputError
from mcdist.files.documents import read_document
from mcdist.files.experiments import Plan, read_plan
from mcdist.jobs.experiment import Cell, Experiment
from mcdist.jobs.sampling import seed_or_random
from mcdist.jobs.task import Task
from mcdist.models.catalog import open_game, open_model
from mcdist.report import numbers
from mcdist.results import Result, Run

_MOST_KEPT_WHOLE = 12


@command
def run(
    file: str | os.PathLike[str],
    *,
    seed: int | None = None,
    executor: Executor | None = None,
    out: Out = None,
) -> Result:
    """Run the experiment in a TOML file. `seed` serves if the file has none."""
    plan = read_plan(file := Path(file))
    cells, seed = list(plan.cells()), seed_or_random(seed if plan.seed is None else plan.seed)
    whole = "kind" in plan.plot
    if whole and len(cells) * plan.repetitions > _MOST_KEPT_WHOLE:
        raise InputError(
            f"{file}: a kind of picture is drawn for each run, of {_MOST_KEPT_WHOLE} at most."
        )
    opened: dict[str, Any] = {}
    with contextlib.chdir(file.parent):
        prepared = [_prepared(plan, cell, opened) for cell in cells]
    books = (executor or Executor()).run(Experiment(prepared, plan.repetitions, seed, whole))

    runs = sorted(books.ledger.runs, key=lambda each: each["cell"])
    rows = [cells[each["cell"]] | each["row"] for each in runs]
    curves = [
        cells[each["cell"]]
        | {"repetition": row["repetition"], "n": n, "value": value, "exact": row["exact"]}
        for each, row in zip(runs, rows, strict=True)
        for n, value in each["curve"]
    ]
    results = [read_document(each["result"]) for each in runs if whole]
    for result, each in zip(results, runs, strict=False):
        result.position = _name(cells[each["cell"]])
    warnings = Counter(warning for each in runs for warning in each["warnings"])
    groups = (
        rows[first : first + plan.repetitions] for first in range(0, len(rows), plan.repetitions)
    )
    return Result(
        command="run",
        model=file.name,
        method=plan.command,
        settings=plan.fixed | {"repetitions": plan.repetitions},
        summary=[cell | _summary(group) for cell, group in zip(cells, groups, strict=True)],
        rows=rows,
        curves=curves or None,
        results=results or None,
        picture=plan.plot,
        runs=len(rows),
        seed=seed,
        warnings=[f"In {count:,} of the runs: {text}" for text, count in warnings.most_common(3)],
        run=Run().include(books),
    )


class Rehearsed(Exception):
    pass


class Rehearsal(Executor):
    """Stops a command at its first job, by when it has checked its options and read its files."""

    def run(self, job: Any) -> Any:
        raise Rehearsed


def _name(cell: dict[str, Any]) -> str:
    return ", ".join(f"{name} {numbers.setting(value)}" for name, value in cell.items())


def _prepared(plan: Plan, cell: dict[str, Any], opened: dict[str, Any]) -> Cell:
    """With its files read, since workers cannot see them, and tried up to its first job."""
    name = f"With {_name(cell)}: " if cell else ""
    try:
        arguments = _loaded(plan.arguments(cell), opened)
        call = functools.partial(getattr(mcdist, plan.command), **arguments)
        with contextlib.suppress(Rehearsed):
            call(seed=0, executor=Rehearsal())
    except (InputError, TypeError) as error:
        raise InputError(f"{name}{error}") from None
    return Cell(name, call)


def _loaded(arguments: dict[str, Any], opened: dict[str, Any]) -> dict[str, Any]:
    for name, opener, options in (
        ("model", open_model, ("params", "bins")),
        ("game", open_game, ("params",)),
    ):
        if name in arguments:
            given = [arguments[name], *map(arguments.get, options)]
            if repr(given) not in opened:
                opened[repr(given)] = opener(*given)
            arguments[name] = opened[repr(given)]
    for name, value in arguments.items():
        if name in ("policy", "behavior", "versus") and value != "optimal":
            arguments[name] = open_policy(value, Task(arguments["model"], None), None)
        elif name in ("function", "first", "second") and usercode.names_code(value):
            arguments[name] = usercode.load(value)
        elif name == "image" or (
            name == "start" and isinstance(value, str) and Path(value).is_file()
        ):
            arguments[name] = str(Path(value).resolve())
    return arguments


def _summary(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The mean over a cell's repetitions, with Student's interval. One run keeps its own."""

    def column(name: str) -> Any:
        return np.array([row[name] for row in rows], np.float64)

    def mean(values: Any) -> float | None:
        return float(values[known].mean()) if (known := np.isfinite(values)).any() else None

    def root_mean_square(values: Any) -> float | None:
        return None if (square := mean(values**2)) is None else math.sqrt(square)

    values = column("value")[np.isfinite(column("value"))]
    found = {
        name: rows[0][name] if len(rows) == 1 else None
        for name in ("value", "stderr", "low", "high")
    }
    if len(rows) > 1 and len(values):
        found["value"] = middle = float(values.mean())
        if np.ptp(values) > 0:
            found["stderr"] = stderr = float(values.std(ddof=1)) / math.sqrt(len(values))
            reach = float(stdtrit(len(values) - 1, 0.975)) * stderr
            found |= {"low": middle - reach, "high": middle + reach}
    return found | {
        "n": len(values),
        "exact": mean(column("exact")),
        "error": root_mean_square(column("value") - column("exact")),
        "state_error": root_mean_square(column("state_error")),
    }
