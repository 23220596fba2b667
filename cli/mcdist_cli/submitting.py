"""`submit`: works out from a command's words what must travel with it."""

import contextlib
import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import mcdist
from mcdist import usercode
from mcdist.commands.experiment import Rehearsal, Rehearsed
from mcdist.commands.resume import directory_of
from mcdist.errors import InputError
from mcdist.files import inputs, runs, saving
from mcdist.models.catalog import open_either
from mcdist_cluster.parcel import Order
from mcdist_cluster.submission import submit

_WORD = re.compile(r"(?P<key>(?:[\w-]+=){0,2})(?P<path>.*?)(?P<name>(?<=\.py):\w+)?", re.DOTALL)


def run(target: str, name: str, words: list[str], given: dict[str, Any], extra: list[Path]) -> int:
    """`given` holds the words as the command itself reads them."""
    if "out" not in given and name != "resume":
        raise InputError(f"{name} makes no run to bring back. Run it here.")
    if given["plot"] is not None:
        raise InputError("Draw the run once it is back, with mcdist show DIR --plot FILE.")
    files = [*_named(words), *_read_by_code(given), *_within(extra)]
    if name == "resume":
        saved = runs.read_run(folder := given["folder"])
        files += [directory_of(folder, saved) / each for each in saved["inputs"]]
    elif (folder := given["out"]) is None:
        folder = saving.new_folder(name)
        folder.rmdir()  # so that it is gone again if nothing comes back
        words = ["--out", str(folder), *words]
    with saving.held(folder, must_be_empty=name != "resume"):
        order = Order([name, *map(_relative, words)], files, folder)
        outcome = submit(target, order, lambda line: click.echo(line, err=True))
    click.echo(outcome.printed, nl=False)
    return outcome.status


def _parts(word: str) -> tuple[str, str, str]:
    """`--policy=rules.py:top_up` is a key, a path and a name."""
    match = None if os.path.exists(word) else _WORD.fullmatch(word)  # noqa: PTH110 (any length)
    return (match["key"], match["path"], match["name"] or "") if match else ("", word, "")


def _relative(word: str) -> str:
    key, path, name = _parts(word)
    return key + os.path.relpath(path) + name if path.startswith("/") else word


def _named(words: list[str]) -> Iterator[Path]:
    for _, text, _ in map(_parts, words):
        for path in map(Path, glob.glob(glob.escape(text)) or glob.glob(text)):  # noqa: PTH207
            if path.is_file():
                yield from path.parent.glob("*.py") if path.suffix == ".py" else [path]
            elif (path / "run.json").is_file():
                yield from _within([path])


def _read_by_code(given: dict[str, Any]) -> list[Path]:
    with inputs.recording() as files:
        if "file" in given:
            with contextlib.suppress(Rehearsed):
                mcdist.run(given["file"], executor=Rehearsal())
        for name, value in given.items():
            if not (isinstance(value, str) and usercode.names_code(value)):
                continue
            if name in ("model", "game"):
                open_either(value, given["params"], given.get("bins"))
            else:
                usercode.load(value)
    return files


def _within(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        yield from filter(Path.is_file, path.rglob("[!.]*") if path.is_dir() else [path])
