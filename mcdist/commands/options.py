"""What several commands do alike."""

import functools
import time
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec

from mcdist.errors import InputError
from mcdist.jobs.task import Task
from mcdist.results import Result

P = ParamSpec("P")


def timed(command: Callable[P, Result]) -> Callable[P, Result]:
    @functools.wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> Result:
        began = time.perf_counter()
        result = command(*args, **kwargs)
        result.run.seconds = time.perf_counter() - began
        return result

    return run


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
        settings["params"] = {name: repr(value) for name, value in params.items()}
    return {name: value for name, value in settings.items() if value is not None}
