"""Connect Four on bitboards: a byte for each column, from the bottom up, with two bits to spare."""

from typing import NamedTuple

import numpy as np

from mcdist.compiled.stream import Stream
from mcdist.games.contract import Game, victory

_BOTTOM = 0x01010101010101
_BOARD = 0x3F * _BOTTOM
_GATHER = sum(1 << 48 - 7 * column for column in range(7))  # brings a bit of each byte together


def _lots(columns: int) -> list[int]:
    """Lots to draw one of a set of columns by, as evenly as 64 allow."""
    members = [column for column in (3, 2, 4, 1, 5, 0, 6) if columns >> column & 1] or [0]
    return [members[lot % len(members)] for lot in range(64)]


_LOTS = np.array([_lots(columns) for columns in range(128)], np.uint8)


class State(NamedTuple):
    own: int  # the stones of the player to move
    stones: int
    own_threats: int  # cells that would complete four, free or not
    rival_threats: int
    player: int


class ConnectFour(Game):
    """Four in a row, in columns 1 to 7."""

    actions = range(1, 8)
    best_return = 1
    openspiel_name = "connect_four"

    def reset(self, rng: Stream) -> State:
        return State(0, 0, 0, 0, 0)

    def turn(self, state: State) -> int:
        return state.player

    def legal(self, state: State, column: int) -> bool:
        return not state.stones >> 8 * column + 5 & 1

    def step(self, state: State, column: int, _: Stream) -> tuple[State, tuple[float, float], bool]:
        stone = (state.stones + _BOTTOM) & 0xFF << 8 * column
        if stone & state.own_threats:
            return _after(state, stone), victory(state.player, True), True
        return _after(state, stone), (0.0, 0.0), state.stones | stone == _BOARD

    def worth_trying(self, state: State, column: int) -> bool:
        return _sensible(state) >> 8 * column & 0xFF != 0

    def playout_move(self, state: State, rng: Stream) -> int:
        """A sensible move, and if possible not one that lets the rival block a threat."""
        sensible = _sensible(state)
        cells = _either(sensible & ~(state.own_threats >> 1), sensible)
        columns = ((cells + _BOARD) >> 6 & _BOTTOM) * _GATHER >> 48 & 0x7F
        return int(_LOTS[columns, rng.integers(64)])

    def identity(self, state: State) -> int:
        return state.own + state.stones  # in each column, the carry marks its height

    def render(self, state: State) -> str:
        noughts = state.own if state.player else state.stones ^ state.own
        marks = [".XO"[(state.stones >> cell & 1) + (noughts >> cell & 1)] for cell in range(56)]
        return "\n".join([*(" ".join(marks[row::8]) for row in range(5, -1, -1)), "1 2 3 4 5 6 7"])


def _after(state: State, stone: int) -> State:
    rival, threats = state.stones ^ state.own, _threats(state.own | stone)
    return State(rival, state.stones | stone, state.rival_threats, threats, 1 - state.player)


def _threats(stones: int) -> int:
    cells = stones << 1 & stones << 2 & stones << 3
    for step in (7, 8, 9):  # along a row, and the two diagonals
        cells |= stones << step & stones << 2 * step & (stones << 3 * step | stones >> step)
        cells |= stones >> step & stones >> 2 * step & (stones >> 3 * step | stones << step)
    return cells & _BOARD


def _sensible(state: State) -> int:
    """The cells that win; or else those that block; or else those that do not open a threat."""
    free = (state.stones + _BOTTOM) & _BOARD
    urgent = _either(free & state.own_threats, free & state.rival_threats)
    return _either(urgent, _either(free & ~(state.rival_threats >> 1), free & -free))


def _either(preferred: int, otherwise: int) -> int:
    return preferred | otherwise * (preferred == 0)  # a branch here would be mispredicted
