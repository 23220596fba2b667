"""The files of a saved run. docs/runs.md describes them."""

import contextlib
import csv
import dataclasses
import io
import json
import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcdist.episodes.policy import OTHERS
from mcdist.errors import InputError
from mcdist.models.contract import label_text
from mcdist.results import Result
from mcdist.stats.estimate import Estimate

FORMAT = 1
_FORMULA = re.compile(r"'*(?:[=+@\t\r]|-(?![\d.,-]+$))")


def write(file: Path, content: bytes) -> None:
    """The file holds all of its old content or all of the new, whatever happens meanwhile."""
    draft = file.with_name(f".{file.name}.draft")
    try:
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def export(file: Path, content: bytes) -> None:
    """A file that the user named."""
    try:
        write(file, content)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from None


def write_json(file: Path, content: Any, indent: int | None = None) -> None:
    write(file, (json.dumps(content, allow_nan=False, indent=indent) + "\n").encode())


def write_csv(file: Path, header: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(guarded, header))
    writer.writerows(
        [guarded(label_text(cell)) if isinstance(cell, str | tuple) else cell for cell in row]
        for row in rows
    )
    write(file, text.getvalue().encode())


def write_run(folder: Path, call: dict[str, Any]) -> None:
    versions = {name: version(name) for name in ("mcdist", "numpy", "numba")}
    versions["python"] = platform.python_version()
    write_json(folder / "run.json", {"format": FORMAT, "versions": versions, **call}, indent=1)


def write_result(folder: Path, result: Result) -> None:
    if result.policy is not None:
        write_csv(folder / "policy.csv", ["state", "action"], result.policy.items())
    if result.chart is not None:
        sections = result.chart.sections.items()
        rows = (
            [f"{title} {label}", *row] for title, part in sections for label, row in part.items()
        )
        write_csv(folder / "chart.csv", ["hand", *result.chart.columns], rows)
    if result.states is not None:
        columns = result.states.columns()
        write_csv(folder / "values.csv", columns, zip(*columns.values(), strict=True))
    if result.curve is not None:
        names = [field.name for field in dataclasses.fields(Estimate)]
        write_csv(folder / "curve.csv", names, map(dataclasses.astuple, result.curve))
    for name, table in (
        ("runs", result.rows),
        ("summary", result.summary),
        ("curves", result.curves),
    ):
        if table:
            write_csv(folder / f"{name}.csv", table[0], (list(row.values()) for row in table))
    write_json(folder / "result.json", result.to_json())
    (folder / "progress.json").unlink(missing_ok=True)


def read_run(folder: Path) -> dict[str, Any]:
    if not (folder / "run.json").is_file():
        raise InputError(f"{folder} is not a saved run: it has no run.json.")
    run = read_json(folder / "run.json")
    if run.get("format") != FORMAT:
        raise InputError(f"{folder} has format {run.get('format')}, which needs a newer mcdist.")
    return run


def read_json(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot read {file}: {getattr(error, 'strerror', error)}.") from None


def show(folder: str | os.PathLike[str]) -> Result:
    """Read a saved run, finished or not. None of its code is run."""
    run = read_run(folder := Path(folder))
    name = "result.json"
    with contextlib.suppress(InputError):  # the run may finish at this very moment
        content, name = read_json(folder / "progress.json"), "progress.json"
    if name == "result.json":
        content = read_json(folder / name)
    try:
        result = Result.from_json(content | {"command": run["command"]})
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{folder / name} is damaged: {error!r}.") from None
    result.run.folder = str(folder)
    if result.states is not None and (file := folder / "policy.csv").is_file():
        covers_others = file.read_bytes().endswith(f"\n{OTHERS},{OTHERS}\r\n".encode())
        result.policy = result.states.policy() | ({OTHERS: OTHERS} if covers_others else {})
    return result


def policy_file(folder: Path) -> Path:
    read_run(folder)
    if not (folder / "policy.csv").is_file():
        raise InputError(
            f"The run in {folder} holds no policy. Those of control and solve do, once finished."
        )
    return folder / "policy.csv"


def guarded(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
