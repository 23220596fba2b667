"""Policies and values as grids, laid out as players know them."""

from collections.abc import Iterator
from itertools import groupby

from rich.table import Table
from rich.text import Text

from mcdist.models.cards import DEALER_CARDS, name_of
from mcdist.models.contract import Chart
from mcdist.results import Values
from mcdist_cli.terminal import text

_STYLES = {"h": "red", "s": "green", "d": "blue", "p": "yellow", "r": "magenta"}


def policy_chart(chart: Chart) -> Iterator[Table | Text]:
    """Two sections abreast."""
    sections = [
        _section(title, chart.columns, _runs(rows)) for title, rows in chart.sections.items()
    ]
    for first in range(0, len(sections), 2):
        line = Table.grid(padding=(0, 4))
        line.add_row(*sections[first : first + 2])
        yield line
    cells = (cell for rows in chart.sections.values() for row in rows.values() for cell in row)
    yield text(
        chart.legend + ". Lower case is a close call" * any(map(str.islower, cells)) + ".", "dim"
    )


def blackjack_values(states: Values) -> Iterator[Table]:
    for soft, title in enumerate(("hard", "soft")):
        rows = {
            str(total): [
                f"{found.value:.2f}" if (found := states.get((total, card, soft))) else "·"
                for card in DEALER_CARDS
            ]
            for total in range(21, 11, -1)
        }
        yield _section(title, list(map(name_of, DEALER_CARDS)), rows)


def _runs(rows: dict[str, list[str]]) -> dict[str, list[str]]:
    """The rows at either end are one while they have a single letter throughout."""
    groups = [list(labels) for _, labels in groupby(rows, rows.get)]
    merged: dict[str, list[str]] = {}
    for labels in groups:
        joins = (
            len(labels) > 2 and labels in (groups[0], groups[-1]) and len({*rows[labels[0]]}) == 1
        )
        names = [f"{labels[0]}-{labels[-1]}"] if joins else labels
        merged |= dict.fromkeys(names, rows[labels[0]])
    return merged


def _section(title: str, columns: list[str], rows: dict[str, list[str]]) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    for name in (title, *columns):
        table.add_column(text(name), justify="right", min_width=2)
    for label, cells in rows.items():
        table.add_row(text(label), *(text(c, _STYLES.get(c[:1].lower(), "")) for c in cells))
    return table
