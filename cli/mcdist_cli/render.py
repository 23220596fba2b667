"""Results on the terminal."""

import dataclasses
import inspect
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click
from rich.table import Table
from rich.text import Text

from mcdist.files.documents import document
from mcdist.models.catalog import BUILT_IN, parameters
from mcdist.models.contract import Chart
from mcdist.report.summary import findings, title
from mcdist.report.tables import Listing, Part, parts
from mcdist.results import Result
from mcdist_cli.terminal import columns, grid, text, write, write_json

if TYPE_CHECKING:
    from mcdist.commands.check import Report

_MOST_ROWS = 24
_STYLES = {"h": "red", "s": "green", "d": "blue", "p": "yellow", "r": "magenta"}


def show(result: Result, as_json: bool) -> None:
    if as_json:
        for each in result.positions or [result]:
            sys.stdout.buffer.writelines(document(dataclasses.replace(each, run=result.run)))
        sys.stdout.flush()
    else:
        write(text(title(result), "bold"))
        for note in result.notes:
            write(text(note, "dim"))
        for block in (block for part in parts(result, _MOST_ROWS) for block in _blocks(part)):
            write()
            write(block)
        write()
        write(grid(findings(result)))
    for warning in result.warnings:
        click.echo(f"Warning: {warning}", err=True)


def _blocks(part: Part) -> Iterator[Table | Text]:
    match part:
        case Listing(words, figures, rows, more):
            yield columns(words, figures, rows)
            yield from [text(more, "dim")] if more else ()
        case Chart(heads, sections, legend):
            tables = [_section(name, heads, rows) for name, rows in sections.items()]
            abreast = 2 if legend else 1  # letters have a legend, and numbers need the room
            for first in range(0, len(tables), abreast):
                (line := Table.grid(padding=(0, 4))).add_row(*tables[first : first + abreast])
                yield line
            yield from [text(legend, "dim")] if legend else ()
        case str():
            yield text(part, lines=True)


def _section(name: str, heads: list[str], rows: dict[str, list[str]]) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    for head in (name, *heads):
        table.add_column(text(head), justify="right", min_width=2)
    for label, cells in rows.items():
        table.add_row(text(label), *(text(c, _STYLES.get(c[:1].lower(), "")) for c in cells))
    return table


def show_check(report: "Report", as_json: bool) -> None:
    if as_json:
        return write_json(vars(report))
    for note in report.notes:
        write(text(note, "dim"))
    for passed in report.passed:
        write(Text.assemble(("ok  ", "green"), passed))
    for problem in report.problems:
        click.echo(f"Problem: {problem}", err=True)
    write(text(f"{report.model} {'fails' if report.problems else 'passes'}.", "bold"))
    return None


def show_models(as_json: bool) -> None:
    models: list[dict[str, Any]] = [
        {
            "name": name,
            "about": (inspect.getdoc(factory) or "").splitlines()[0],
            "parameters": {key: str(value).lower() for key, value in parameters(factory).items()},
        }
        for name, factory in BUILT_IN.items()
    ]
    if as_json:
        return write_json({"models": models})
    rows = []
    for model in models:
        rows.append((model["name"], model["about"]))
        if settings := " ".join(f"{k}={v}" for k, v in model["parameters"].items()):
            rows.append(("", f"--set {settings}"))
    rows.append(("your own", "gym:ID, TABLE.csv, TABLE.parquet, openspiel:NAME or FILE.py:Name"))
    return write(grid(rows))
