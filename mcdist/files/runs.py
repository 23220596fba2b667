"""The files of a saved run. docs/runs.md describes them."""

import csv
import dataclasses
import io
import json
import os
import platform
import re
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from mcdist.episodes.policy import OTHERS
from mcdist.errors import InputError
from mcdist.files.documents import document, read_document
from mcdist.models.contract import label_text
from mcdist.results import Result
from mcdist.stats.estimate import Estimate

T = TypeVar("T")

FORMAT = 1
_FORMULA = re.compile(r"'*(?:[=+@\t\r]|-(?![\d.,-]+$))")


def write(file: Path, content: bytes | Iterable[bytes]) -> None:
    """The file holds all of its old content or all of the new, whatever happens meanwhile."""
    draft = file.with_name(f".{file.name}.draft")
    try:
        with draft.open("wb") as stream:
            stream.writelines([content] if isinstance(content, bytes) else content)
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
    content = {"format": FORMAT, "versions": versions, **call}
    write(folder / "run.json", f"{json.dumps(content, allow_nan=False, indent=1)}\n".encode())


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
        blocks = (zip(*block.values(), strict=True) for block in result.states.blocks())
        write_csv(folder / "values.csv", result.states.columns(0), chain.from_iterable(blocks))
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
    write(folder / "result.json", document(result))
    (folder / "progress.json").unlink(missing_ok=True)


def read_run(folder: Path) -> dict[str, Any]:
    if not (folder / "run.json").is_file():
        raise InputError(f"{folder} is not a saved run: it has no run.json.")
    run = _read(folder / "run.json", lambda text: dict(json.loads(text)))
    if run.get("format") != FORMAT:
        raise InputError(f"{folder} has format {run.get('format')}, which needs a newer mcdist.")
    return run


def _read(file: Path, parse: Callable[[bytes], T]) -> T:
    try:
        return parse(file.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"Cannot read {file}, which is damaged: {error}.") from None


def show(folder: str | os.PathLike[str]) -> Result:
    """Read a saved run, finished or not. None of its code is run."""
    read_run(folder := Path(folder))
    try:
        result = _read(folder / "progress.json", read_document)
    except InputError:  # it has finished, perhaps at this very moment
        result = _read(folder / "result.json", read_document)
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
