"""An experiment's TOML file: a command, its options, and a grid over some of them."""

import inspect
import itertools
import math
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import mcdist
from mcdist.errors import InputError, check_choice, suggestion
from mcdist.files.layout import text_of
from mcdist.limits import MAX_RUNS, whole

COMMANDS = ("predict", "control", "pi", "area", "integrate", "search", "match")
MEASURES = ("value", "exact", "error", "squared_error", "state_error")
_OWN = ("command", "repetitions", "seed", "grid", "plot")
_PLOT = ("kind", "x", "y", "each", "xlim", "ylim")


class Plan(NamedTuple):
    command: str
    fixed: dict[str, Any]  # by the option's name, with a model's parameter as set.NAME
    grid: dict[str, list[Any]]
    repetitions: int
    seed: int | None
    plot: dict[str, Any]

    def cells(self) -> Iterator[dict[str, Any]]:
        for values in itertools.product(*self.grid.values()):
            yield dict(zip(self.grid, values, strict=True))

    def arguments(self, cell: dict[str, Any]) -> dict[str, Any]:
        options = self.fixed | cell
        params = {k.removeprefix("set."): v for k, v in options.items() if k.startswith("set.")}
        plain = {k.replace("-", "_"): v for k, v in options.items() if not k.startswith("set.")}
        return plain | ({"params": params} if params else {})


def read_plan(path: Path) -> Plan:
    with text_of(path) as file:
        text = file.read()
    try:
        return _plan(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def _plan(content: dict[str, Any]) -> Plan:
    if "command" not in content:
        raise InputError('It needs a line such as command = "predict".')
    check_choice("command", command := content["command"], COMMANDS)
    options = _options(getattr(mcdist, command))
    tables = {name: content.get(name, {}) for name in ("grid", "plot")}
    for name in (name for name, table in tables.items() if not isinstance(table, dict)):
        raise InputError(f"{name} must be a table, under a line [{name}].")
    fixed = _known({k: v for k, v in content.items() if k not in _OWN}, [*options, *_OWN])
    grid = _known(tables["grid"], [*options])
    for name, values in grid.items():
        if not (isinstance(values, list) and values) or name in fixed:
            raise InputError(f"In [grid], {name} needs a list of values, and no line outside it.")
    for name, values in ({name: [value] for name, value in fixed.items()} | grid).items():
        for value in values:
            _check_kind(name, value, options.get(name))
    repetitions = whole("repetitions", content.get("repetitions", 1), most=MAX_RUNS)
    if (runs := repetitions * math.prod(map(len, grid.values()))) > MAX_RUNS:
        raise InputError(f"That makes {runs:,} runs, and the limit is {MAX_RUNS:,}.")
    plot = _known(tables["plot"], list(_PLOT))
    check_choice("In [plot], x", plot.get("x", "n"), ["n", *grid])
    check_choice("In [plot], y", plot.get("y", "value"), MEASURES)
    return Plan(command, fixed, grid, repetitions, content.get("seed"), plot)


def _options(command: Callable[..., Any]) -> dict[str, Any]:
    """Each one's type, by its name in the file."""
    return {
        "set" if name == "params" else name.replace("_", "-"): parameter.annotation
        for name, parameter in sorted(inspect.signature(command).parameters.items())
        if name not in ("seed", "executor", "out", "positions")
    }


def _check_kind(name: str, value: Any, annotation: Any) -> None:
    if annotation is bool and type(value) is not bool:
        raise InputError(f"{name} must be true or false, without quotes, and not {value!r}.")
    if annotation in (float, float | None, int | None) and type(value) not in (int, float):
        raise InputError(f"{name} must be a number, without quotes, and not {value!r}.")


def _known(table: dict[str, Any], names: list[str]) -> dict[str, Any]:
    known: dict[str, Any] = {}
    for key, value in table.items():
        if (name := key.replace("_", "-").replace("behaviour", "behavior")) not in names:
            hint = suggestion(name, names) or f" There are {', '.join(names)}."
            raise InputError(f"There is no option {key!r}.{hint}")
        if name == "set" and not isinstance(value, dict):
            raise InputError("Write a model's parameter as set.NAME = VALUE.")
        known |= {f"set.{k}": v for k, v in value.items()} if name == "set" else {name: value}
    return known
