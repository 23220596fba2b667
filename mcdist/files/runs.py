"""A saved run: a folder that is written once and never written over.

run.json      {"format": 1, "mcdist": its version}, written last
result.json   what --json prints
values.csv    the rows of `states`
policy.csv    state, action: from control and solve
"""

import csv
import itertools
import json
import re
import time
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcdist.errors import InputError, RunError
from mcdist.models.contract import label_text
from mcdist.results import Result

FORMAT = 1
DEFAULT_PLACE = Path("mcdist-runs")
LONG_RUN = 10.0  # seconds
_FORMULA = re.compile(r"'*(?:[=+@\t\r]|-(?![\d.,-]+$))")


def worth_keeping(result: Result) -> bool:
    return result.command == "control" or result.run.seconds > LONG_RUN


def reserve(folder: Path) -> Path:
    """Make sure, before a run begins, that it can be saved here."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(
                f"{folder} is not empty, and no run is written over. Name a new folder."
            )
    except OSError as error:
        raise InputError(f"Cannot save in {folder}: {error.strerror}.") from None
    return folder


def save(result: Result, folder: Path | None) -> Path:
    """Save in a reserved folder or, given none, in a new one under `mcdist-runs`."""
    try:
        folder = folder or _new_folder(result.command)
        result.run.folder = str(folder)
        _write_json(folder / "result.json", result.to_json())
        if result.policy is not None:
            _write_csv(folder / "policy.csv", ["state", "action"], result.policy.items())
        if result.states is not None:
            columns = result.states.columns()
            _write_csv(folder / "values.csv", list(columns), zip(*columns.values(), strict=True))
        _write_json(folder / "run.json", {"format": FORMAT, "mcdist": version("mcdist")})
    except OSError as error:
        result.run.folder = None
        raise RunError(f"Cannot save in {folder or DEFAULT_PLACE}: {error.strerror}.") from None
    return folder


def policy_file(folder: Path) -> Path:
    try:
        saved_as = json.loads((folder / "run.json").read_text(encoding="utf-8"))["format"]
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{folder} is not a whole saved run: it has no valid run.json.") from None
    if saved_as != FORMAT:
        raise InputError(f"{folder} has format {saved_as}, which needs a newer mcdist.")
    if not (folder / "policy.csv").is_file():
        raise InputError(f"The run in {folder} holds no policy. Those of control and solve do.")
    return folder / "policy.csv"


def guarded(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _new_folder(command: str) -> Path:
    DEFAULT_PLACE.mkdir(exist_ok=True)
    name = f"{command}-{time.strftime('%Y%m%d-%H%M%S')}"
    for number in itertools.count(1):
        folder = DEFAULT_PLACE / (name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    return folder


def _write_json(file: Path, content: Any) -> None:
    with file.open("x", encoding="utf-8") as stream:
        stream.write(json.dumps(content, allow_nan=False, ensure_ascii=False) + "\n")


def _write_csv(file: Path, header: list[str], rows: Iterable[Sequence[Any]]) -> None:
    with file.open("x", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(header)
        writer.writerows(
            [guarded(label_text(cell)) if isinstance(cell, str | tuple) else cell for cell in row]
            for row in rows
        )
