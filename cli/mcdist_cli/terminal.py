"""Printing. Users' labels pass through as text, never as markup or control codes."""

import json
import re
from collections.abc import Iterable
from typing import Any

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL_CODES = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))}


def write(part: Any = "") -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    with console.capture() as capture:
        console.print(part)
    print(re.sub(r"(?m) +$", "", capture.get()), end="")  # tables pad their last column


def write_json(content: Any) -> None:
    click.echo(json.dumps(content, allow_nan=False))


def text(words: str, style: str = "", lines: bool = False) -> Text:
    parts = words.split("\n") if lines else [words]
    return Text("\n".join(part.translate(_CONTROL_CODES) for part in parts), style)


def grid(rows: Iterable[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for name, words in rows:
        table.add_row(text(name, "bold"), text(words))
    return table


def columns(left: Iterable[str], right: Iterable[str], rows: Iterable[Iterable[str]]) -> Table:
    """A table with some columns of words and then some of numbers."""
    table = Table(box=None, pad_edge=False)
    for name in left:
        table.add_column(text(name), overflow="fold")
    for name in right:
        table.add_column(text(name), justify="right")
    for row in rows:
        table.add_row(*map(text, row))
    return table
