"""Distributed Monte Carlo for sequential decisions, at compiled speed.

Names load on first use, so that importing mcdist does not import Numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcdist.commands.check import check
    from mcdist.commands.control import control
    from mcdist.commands.experiment import run
    from mcdist.commands.integrate import area, integrate, pi
    from mcdist.commands.match import match
    from mcdist.commands.ope import ope
    from mcdist.commands.predict import predict
    from mcdist.commands.record import record
    from mcdist.commands.resume import resume
    from mcdist.commands.search import Engine, search
    from mcdist.commands.solve import solve
    from mcdist.engine.executor import Executor
    from mcdist.errors import InputError, RunError
    from mcdist.files.runs import show
    from mcdist.games.contract import Game, victory
    from mcdist.models.contract import Model
    from mcdist.models.table import Table
    from mcdist.results import Result
    from mcdist.stats.estimate import Estimate

_HOMES = {
    "Engine": "commands.search",
    "Estimate": "stats.estimate",
    "Executor": "engine.executor",
    "Game": "games.contract",
    "InputError": "errors",
    "Model": "models.contract",
    "Result": "results",
    "RunError": "errors",
    "Table": "models.table",
    "area": "commands.integrate",
    "check": "commands.check",
    "control": "commands.control",
    "integrate": "commands.integrate",
    "match": "commands.match",
    "ope": "commands.ope",
    "pi": "commands.integrate",
    "predict": "commands.predict",
    "record": "commands.record",
    "resume": "commands.resume",
    "run": "commands.experiment",
    "search": "commands.search",
    "show": "files.runs",
    "solve": "commands.solve",
    "victory": "games.contract",
}
__all__ = [
    "Engine",
    "Estimate",
    "Executor",
    "Game",
    "InputError",
    "Model",
    "Result",
    "RunError",
    "Table",
    "area",
    "check",
    "control",
    "integrate",
    "match",
    "ope",
    "pi",
    "predict",
    "record",
    "resume",
    "run",
    "search",
    "show",
    "solve",
    "victory",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mcdist' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mcdist.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
