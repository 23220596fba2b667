"""Tic-tac-toe, with each player's marks as nine bits."""

from typing import TypeAlias

import numpy as np

from mcdist.compiled.stream import Stream
from mcdist.games.contract import Game, victory

State: TypeAlias = tuple[int, int, int]  # the mover's marks, the rival's, the mover

_FULL = 0o777
_LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o124, 0o421)
_WINS = np.array([any(marks & line == line for line in _LINES) for marks in range(_FULL + 1)])


class TicTacToe(Game):
    """Three in a row. The cells are 1 to 9, by rows."""

    actions = range(1, 10)
    best_return = 1
    openspiel_name = "tic_tac_toe"

    def reset(self, rng: Stream) -> State:
        return 0, 0, 0

    def turn(self, state: State) -> int:
        return state[2]

    def legal(self, state: State, cell: int) -> bool:
        return not (state[0] | state[1]) >> cell & 1

    def step(self, state: State, cell: int, rng: Stream) -> tuple[State, tuple[float, float], bool]:
        own, rival, player = state
        own |= 1 << cell
        won = bool(_WINS[own])
        return (rival, own, 1 - player), victory(player, won), won or own | rival == _FULL

    def render(self, state: State) -> str:
        crosses, noughts = state[state[2]], state[1 - state[2]]
        marks = [".XO"[(crosses >> cell & 1) + 2 * (noughts >> cell & 1)] for cell in range(9)]
        return "\n".join(" ".join(marks[first : first + 3]) for first in (0, 3, 6))
