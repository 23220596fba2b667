"""The sizes past which mcdist stops with advice, rather than running out of memory or time."""

from typing import Any

from mcdist.errors import InputError

MAX_STATES = 5_000_000
MAX_PAIRS = 25_000_000
"""States times actions."""
MAX_MOVES = 20_000_000
MAX_DIMENSIONS = 100
MAX_COUNT = 10**15
"""Episodes or samples in a run. Counts are kept as floats, which are exact to 2^53."""
LONGEST_EPISODE = 10_000_000
LONGEST_PYTHON_EPISODE = 500_000
MAX_LOG_ROWS = 2_000_000_000
MAX_LOG_PAIRS = 2_000_000
MAX_RUNS = 100_000
MAX_PLAYERS = 64
MAX_MOVES_OF_A_GAME = 65_535
MAX_TREES = 16_384
MAX_TREE_SIMULATIONS = 4_000_000_000
"""Visits are counted in 32 bits."""
MAX_POSITIONS = 100_000
LONGEST_GAME = 100_000


def whole(name: str, value: Any, least: int = 1, most: int = MAX_COUNT) -> int:
    if isinstance(value, str) or not (least <= value <= most and value == int(value)):
        raise InputError(
            f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}."
        )
    return int(value)


def check_size(states: int, actions: int) -> None:
    if states > MAX_STATES or states * actions > MAX_PAIRS:
        raise InputError(
            f"The model has at least {states:,} states with {actions:,} actions, and the limit is "
            f"{MAX_STATES:,} states and {MAX_PAIRS:,} pairs of a state and an action. Make "
            "observe(state) coarser: leave out counters and clocks, or use fewer bins."
        )


def check_moves(moves: int) -> None:
    if moves > MAX_MOVES:
        raise InputError(
            f"TD(0) has seen more than {MAX_MOVES:,} distinct moves from one state to another, "
            "which is the limit. With --alpha it keeps none of them."
        )
