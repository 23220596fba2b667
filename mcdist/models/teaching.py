"""Small models whose answers can be worked by hand."""

from mcdist.errors import InputError
from mcdist.models.table import Table

_MAZE = (
    "S..#...",
    ".#.#.#.",
    ".#...#.",
    ".#.#.#.",
    "...#..G",
)
_MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def weather(sunny_stays: float = 0.8, rainy_stays: float = 0.6) -> Table:
    """A chain without end: a sunny day pays 1 and a rainy day −1. Gamma 0.9."""
    rows = [
        ("sunny", "wait", "sunny", sunny_stays, 1),
        ("sunny", "wait", "rainy", 1 - sunny_stays, 1),
        ("rainy", "wait", "rainy", rainy_stays, -1),
        ("rainy", "wait", "sunny", 1 - rainy_stays, -1),
    ]
    model = Table.from_rows(rows)
    model.default_gamma = 0.9
    return model


def student() -> Table:
    """An evening in which studying always pays most at once, and is best only when fresh."""
    choices = {  # what it pays, and where it leads unless the evening ends
        ("fresh", "study"): (10, {"fresh": 0.4, "tired": 0.6}),
        ("fresh", "exercise"): (2, {"fresh": 1.0}),
        ("fresh", "rest"): (0, {"fresh": 1.0}),
        ("tired", "study"): (4, {"tired": 0.3, "exhausted": 0.7}),
        ("tired", "exercise"): (1, {"fresh": 0.7, "tired": 0.3}),
        ("tired", "rest"): (0, {"fresh": 0.5, "tired": 0.5}),
        ("exhausted", "study"): (1, {"exhausted": 1.0}),
        ("exhausted", "exercise"): (-2, {"tired": 0.3, "exhausted": 0.7}),
        ("exhausted", "rest"): (0, {"fresh": 0.2, "tired": 0.6, "exhausted": 0.2}),
    }
    goes_on = 0.85
    rows = []
    for (state, action), (reward, successors) in choices.items():
        chances = {after: goes_on * chance for after, chance in successors.items()}
        chances["asleep"] = 1 - goes_on
        rows += [(state, action, after, chance, reward) for after, chance in chances.items()]
    return Table.from_rows(rows, start={"fresh": 1})


def random_walk(states: int = 5) -> Table:
    """Sutton and Barto's example 6.2: from the middle, step either way; the right end pays 1."""
    if not 1 <= states <= 100_000:
        raise InputError(f"states must be from 1 to 100,000, not {states}.")
    rows = [
        (state, "walk", after, 0.5, after > states)
        for state in range(1, states + 1)
        for after in (state - 1, state + 1)
    ]
    return Table.from_rows(rows, start={(states + 1) // 2: 1})


def maze(slip: float = 0.1) -> Table:
    """A grid with loops. Each step costs 1, and with the chance slip it goes a random way."""
    cells = {(y, x): mark for y, line in enumerate(_MAZE) for x, mark in enumerate(line)}
    rows = []
    for (y, x), mark in cells.items():
        for action in _MOVES if mark in "S." else ():
            for way, (down, right) in _MOVES.items():
                after = (y + down, x + right)
                after = (y, x) if cells.get(after, "#") == "#" else after
                rows.append(((y, x), action, after, slip / 4 + (1 - slip) * (way == action), -1))
    return Table.from_rows(rows, start={cell: 1 for cell, mark in cells.items() if mark == "S"})
