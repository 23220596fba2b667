"""Searches and matches on the terminal."""

from collections.abc import Iterator
from typing import Any

from mcdist.results import Result
from mcdist_cli import numbers
from mcdist_cli.terminal import columns, text

_MOST_MOVES = 12


def tables(result: Result) -> Iterator[Any]:
    if result.positions is not None:
        rows = (
            (each.position or "", each.best or "", worth(each), f"{each.simulations:,}")
            for each in result.positions
        )
        yield columns(("position", "best"), ("value", "simulations"), rows)
    if result.moves is not None:
        yield text(result.board or "", lines=True)
        ranked = sorted(result.moves, key=lambda m: (m["move"] != result.best, -m["visits"]))
        moves = ((m["move"], f"{m['visits']:,}", _worth(m)) for m in ranked[:_MOST_MOVES])
        yield columns(["move"], ("visits", "value"), moves)
        if len(ranked) > _MOST_MOVES:
            yield text(f"… and {len(ranked) - _MOST_MOVES} more moves: --json has them all.", "dim")
    if result.seats is not None:
        seats = ((str(n), *map(str, seat.values())) for n, seat in enumerate(result.seats, start=1))
        yield columns(["as player"], ("wins", "draws", "losses"), seats)


def summary(result: Result) -> Iterator[tuple[str, str]]:
    if result.best is not None:
        yield "best", f"{result.best}  ({worth(result)} for player {result.player})"
        yield "line", " ".join(result.line or ())
    if result.agreement is not None and result.trees is not None and result.trees > 1:
        agreeing = round(result.agreement * result.trees)
        yield "agreement", f"{agreeing} of {result.trees} trees choose it"
    if (elo := result.elo) is not None:
        value, low, high = (f"{number:+.0f}".replace("inf", "∞") for number in _ends(elo))
        yield "elo", f"{value}  (95%: {low} to {high})"


def worth(result: Result) -> str:
    """Of the best move."""
    return next(_worth(move) for move in result.moves or () if move["move"] == result.best)


def _worth(move: dict[str, Any]) -> str:
    if move["value"] is None:
        return numbers.value(None)
    return f"proven {move['value']:.6g}" if move["proven"] else f"{move['value']:+.3f}"


def _ends(elo: Any) -> tuple[float, float, float]:
    """JSON has no infinity, so a saved run has None for it."""
    infinite = float("inf")
    low, high = (
        -infinite if elo.low is None else elo.low,
        infinite if elo.high is None else elo.high,
    )
    return (high if high == infinite else low) if elo.value is None else elo.value, low, high
