"""Blackjack's policy and values, laid out as players know them."""

from collections.abc import Callable
from typing import Any

from rich.table import Table
from rich.text import Text

from mcdist.results import Values

_DEALER = (*range(2, 11), 1)
_LETTERS = {"hit": ("H", "red"), "stick": ("S", "green")}


def policy_chart(states: Values) -> Table:
    def cell(row: dict[str, Any]) -> Text:
        letter, style = _LETTERS[row["action"]]
        return Text(letter.lower() if row.get("close") else letter, style)

    rows = {row["state"]: row for row in states.rows()}
    # Below 12 no card can bust, so those rows appear only if one of them says something.
    low_hands = {(row["action"], row.get("close")) for state, row in rows.items() if state[0] < 12}
    lowest = 11 if low_hands <= {("hit", False), ("hit", None)} else 4
    halves = [_half(rows, soft, cell, 12 if soft else lowest, 1) for soft in (0, 1)]
    chart = Table.grid(padding=(0, 4))
    chart.add_row(*halves)
    return chart


def value_charts(states: Values) -> list[Table]:
    rows = {row["state"]: row for row in states.rows()}
    return [_half(rows, soft, lambda row: Text(f"{row['value']:.2f}"), 12, 5) for soft in (0, 1)]


def _half(
    rows: dict[Any, dict[str, Any]],
    soft: int,
    cell: Callable[[dict[str, Any]], Text],
    lowest: int,
    width: int,
) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    table.add_column("soft" if soft else "hard", justify="right")
    for card in _DEALER:
        table.add_column("A" if card == 1 else str(card), justify="right", min_width=max(width, 2))
    for total in range(21, lowest - 1, -1):
        line = [rows.get((total, card, soft)) for card in _DEALER]
        label = "4-11" if total == lowest == 11 else str(total)
        table.add_row(label, *(cell(row) if row else "·" for row in line))
    return table
