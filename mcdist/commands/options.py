"""What several commands do alike."""

import functools
import inspect
import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ParamSpec, TypeAlias

from mcdist.engine.executor import Executor
from mcdist.engine.journal import Journal
from mcdist.errors import InputError
from mcdist.jobs.sampling import seed_or_random
from mcdist.jobs.task import Task
from mcdist.results import Result

P = ParamSpec("P")
Out: TypeAlias = str | os.PathLike[str] | Journal | None


def command(function: Callable[P, Result]) -> Callable[P, Result]:
    """Times a command and, if it is given `out`, saves its run there as it goes."""

    @functools.wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> Result:
        began = time.perf_counter()

        def timed(result: Result) -> Result:
            result.run.seconds = time.perf_counter() - began
            return result

        if kwargs.get("out") is None:
            return timed(function(*args, **kwargs))
        from mcdist.files.saving import SavedRun

        call = inspect.signature(function).bind(*args, **kwargs)
        call.apply_defaults()
        given, executor = call.arguments, call.arguments.get("executor") or Executor()
        if "executor" in given:
            given.update(executor=executor, seed=seed_or_random(given["seed"]))
        saved = given["out"] if isinstance(given["out"], SavedRun) else SavedRun(Path(given["out"]))
        arguments = {name: given[name] for name in given if name not in ("executor", "out")}
        executor.journal = saved
        try:
            with saved.running(function.__name__, arguments):
                saved.finish(result := timed(function(*call.args, **call.kwargs)))
        finally:
            executor.journal = Journal()
        return result

    return run


def read_range(option: str, text: str) -> tuple[float, float]:
    """From FIRST:LAST, or one number for both."""
    first, _, last = text.partition(":")
    try:
        return float(first), float(last or first)
    except ValueError:
        raise InputError(f"In {option}, {text!r} should be numbers, as in 0.5:1.") from None


def check_alpha(alpha: float | None) -> None:
    if alpha is not None and not 0 < alpha <= 1:
        raise InputError(f"--alpha must be above 0 and at most 1, not {alpha:g}.")


def settings_of(task: Task, params: Mapping[str, Any] | None, **more: Any) -> dict[str, Any]:
    """The options that were in force, for the record."""
    settings = {"gamma": task.gamma, "max_steps": task.max_steps, **more}
    if task.starts is not None:
        keys = task.starts.keys
        settings["start"] = (
            task.space.state_text(keys[0]) if len(keys) == 1 else f"{len(keys):,} states"
        )
    if params:
        settings["params"] = {name: str(value) for name, value in params.items()}
    return {name: value for name, value in settings.items() if value is not None}
