"""A result's tables, as text in cells."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

from mcdist.models.cards import DEALER_CARDS, name_of
from mcdist.models.contract import Chart, label_text
from mcdist.report import numbers
from mcdist.report.summary import worth, worth_of_best
from mcdist.results import Result
from mcdist.stats.estimate import Estimate
from mcdist.values import Values


class Listing(NamedTuple):
    words: Sequence[str]  # the headings of the columns of words, which come first
    figures: Sequence[str]
    rows: list[Sequence[str]]
    more: str = ""  # what is left out


Part: TypeAlias = Listing | Chart | str
"""A string is a board, whose lines must stay as they are."""


def parts(result: Result, most: int) -> Iterator[Part]:
    """With no more than about `most` rows in a table of states or moves."""
    named = result.estimates or result.first_actions
    if named is not None:
        rows = [
            (k.replace("_", " ") if result.estimates else k, numbers.with_interval(each))
            for k, each in named.items()
        ]
        yield Listing(("estimator" if result.estimates else "first action", "value"), (), [*rows])
    elif result.chart is not None:
        yield _condensed(result.chart)
    elif result.states is not None and result.house_edge is None:
        yield (
            _blackjack(result.states)
            if has_blackjack_values(result)
            else _states(result.states, most)
        )
    if result.moves is not None:
        yield result.board or ""
        yield _moves(result, most // 2)
    if result.positions is not None:
        yield Listing(
            ("position", "best"), ("value", "simulations"), [*map(_found, result.positions)]
        )
    if result.seats is not None:
        seats = [(str(n), *map(str, seat.values())) for n, seat in enumerate(result.seats, start=1)]
        yield Listing(["as player"], ("wins", "draws", "losses"), [*seats])
    if result.summary is not None:
        yield _cells(result.summary)


def has_blackjack_values(result: Result) -> bool:
    return result.model == "blackjack" and len(result.states or ()) > 100


def _states(states: Values, most: int) -> Listing:
    rows = list(states.rows(most))
    extras = [name for name in ("exact", "frequency", "stationary") if name in rows[0]]
    acts, sampled = "action" in rows[0], any(row["n"] for row in rows)
    lines: list[Sequence[str]] = []
    for row in rows:
        cells = [label_text(row["state"])]
        if acts:
            cells.append(f"{row['action']}{' (close call)' * bool(row.get('close'))}")
        found = Estimate.from_row(row)
        cells.append(numbers.estimate(found))
        cells += [numbers.value(row[name], found if name == "exact" else None) for name in extras]
        lines.append(cells + [f"{row['n']:,}"] * sampled)
    figures = ["value", *extras] + ["episodes"] * sampled
    return Listing(
        ("state", "action")[: 1 + acts], figures, lines, _more(len(states) - most, "states")
    )


def _blackjack(states: Values) -> Chart:
    def cell(*state: int) -> str:
        return f"{found.value:.2f}" if (found := states.get(state)) else "·"

    sections = {
        title: {
            str(total): [cell(total, up, soft) for up in DEALER_CARDS] for total in range(12, 22)
        }
        for soft, title in enumerate(("hard", "soft"))
    }
    return Chart(list(map(name_of, DEALER_CARDS)), sections, "")


def _condensed(chart: Chart) -> Chart:
    """The rows at either end of a section are one while they have a single letter throughout."""
    sections: dict[str, dict[str, list[str]]] = {title: {} for title in chart.sections}
    for title, rows in chart.sections.items():
        runs = [list(labels) for _, labels in groupby(rows, rows.get)]
        for run in runs:
            joins = len(run) > 2 and run in (runs[0], runs[-1]) and len(set(rows[run[0]])) == 1
            sections[title] |= dict.fromkeys(
                [f"{run[0]}-{run[-1]}"] if joins else run, rows[run[0]]
            )
    close = any(
        cell.islower() for rows in sections.values() for row in rows.values() for cell in row
    )
    return Chart(
        chart.columns, sections, chart.legend + ". Lower case is a close call" * close + "."
    )


def ranked(result: Result) -> list[dict[str, Any]]:
    return sorted(
        result.moves or (), key=lambda move: (move["move"] != result.best, -move["visits"])
    )


def _moves(result: Result, most: int) -> Listing:
    moves = ranked(result)
    rows = [(move["move"], f"{move['visits']:,}", worth(move)) for move in moves[:most]]
    return Listing(["move"], ("visits", "value"), [*rows], _more(len(moves) - most, "moves"))


def _found(result: Result) -> Sequence[str]:
    return (
        result.position or "",
        result.best or "",
        worth_of_best(result),
        f"{result.simulations:,}",
    )


def _cells(summary: list[dict[str, Any]]) -> Listing:
    names = list(summary[0])
    options = names[: names.index("value")]
    figures = [
        n for n in ("exact", "error", "state_error") if any(c[n] is not None for c in summary)
    ]
    rows: list[Sequence[str]] = [
        [
            *(numbers.setting(cell[name]) for name in options),
            numbers.estimate(Estimate.from_row(cell)),
            *(numbers.value(cell[name]) for name in figures),
        ]
        for cell in summary
    ]
    return Listing(options, ["value", *(name.replace("_", " ") for name in figures)], rows)


def _more(count: int, things: str) -> str:
    return f"… and {count:,} more {things}: --json has them all." if count > 0 else ""
