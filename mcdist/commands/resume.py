"""`resume`: run a saved command again, with each of its jobs going on from its checkpoint."""

import contextlib
import os
from pathlib import Path
from typing import Any

import mcdist
from mcdist.engine.executor import Executor
from mcdist.errors import InputError
from mcdist.files import inputs, runs
from mcdist.files.saving import SavedRun
from mcdist.results import Result

_COUNTS = {
    "predict": "episodes",
    "control": "episodes",
    "match": "games",
    **dict.fromkeys(("pi", "area", "integrate"), "samples"),
}


def resume(
    folder: str | os.PathLike[str], *, executor: Executor | None = None, **given: Any
) -> Result:
    """Finish a saved run, on any executor, with the result that it would have had.

    `given` may hold a new budget (`episodes`, `samples` or `games`, `half_width`, `max_time`),
    which counts what is already done. A run that began with Python objects needs those again, as in
    `resume(folder, model=Inventory)`.
    """
    run = runs.read_run(folder := Path(folder))
    command = run.get("command")
    if command not in (*_COUNTS, "search", "run") or "arguments" not in run:
        raise InputError(f"{folder} holds a result alone, with nothing to resume.")
    arguments = {name: given.pop(name) for name in _budget(command) & given.keys()}
    # A new budget replaces the old one. In control, --half-width is that of the scoring alone.
    replaced = _budget(command) - ({"half_width"} if command == "control" else set())
    if arguments.keys() & replaced:
        arguments = dict.fromkeys(replaced) | arguments
    for name, saved in run["arguments"].items():
        if name not in arguments:
            arguments[name] = _as_before(folder, name, saved, given)
    for name in given:
        raise InputError(f"A run of {command} cannot be resumed with --{name.replace('_', '-')}.")

    saved_run = SavedRun(folder, resuming=True)
    with contextlib.chdir(directory_of(folder, run)):
        result: Result = getattr(mcdist, command)(**arguments, executor=executor, out=saved_run)
    return result


def directory_of(folder: Path, run: dict[str, Any]) -> Path:
    """Where the run's inputs are as they were: where it began or, if it has been moved, here."""
    places, complaints = [folder.resolve() / run["directory"], Path.cwd()], []
    for place in filter(Path.is_dir, places):
        found = {name: inputs.hash_of(place / name) for name in run["inputs"]}
        changed = [name for name, digest in found.items() if digest != run["inputs"][name]]
        if not changed:
            return place.resolve()
        complaints.append(f"{changed[0]} {'has changed' if found[changed[0]] else 'is missing'}")
    raise InputError(
        f"Cannot resume {folder}: {complaints[0]}, so new episodes would not fit the old. "
        "Put it back as it was, or begin a new run."
    )


def _budget(command: str) -> set[str]:
    """A tree cannot grow once its root has been merged, and in a match the time is a move's."""
    if command not in _COUNTS:
        return set()
    return {_COUNTS[command], "half_width"} | ({"max_time"} if command != "match" else set())


def _as_before(folder: Path, name: str, saved: Any, given: dict[str, Any]) -> Any:
    if name in given and inputs.encoded(given[name]) == saved:
        return given.pop(name)
    try:
        return inputs.decoded(saved)
    except LookupError:
        problem = "has changed" if name in given else "was a Python object"
        raise InputError(
            f"Cannot resume {folder}: its {name} {problem}. "
            f"Call mcdist.resume({str(folder)!r}, {name}=...) with it as it was."
        ) from None
