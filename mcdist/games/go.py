"""Go, with area scoring, simple ko and no suicide.

A chain counts each of its liberties once for every stone that touches it, which a move updates
without a search. It also keeps their sum and their sum of squares: they are all one point, so that
the chain is in atari, exactly when their variance is 0.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mcdist.arrays import record
from mcdist.compiled.stream import Stream
from mcdist.errors import InputError
from mcdist.games.contract import Game, victory

BLACK, WHITE, EMPTY, EDGE = range(4)
_COLUMNS = "ABCDEFGHJKLMNOPQRST"
_NO_KO = 0
_POINT = record(
    color="i4",
    around="i4",  # the neighbours of each color, in four bits each; an edge is black and white
    chain="i4",  # the point that keeps the chain's four counts
    stones="i4",
    liberties="i4",
    liberty_sum="i4",
    liberty_squares="i4",
    next="i4",  # the next stone around the chain
    reach="i4",  # in scoring: 1 if black is here or can be reached, and 2 if white
    vacant="i4",  # this column is the list of the empty points
    place="i4",  # and this is a point's place in that list
)


class State(NamedTuple):
    board: Any  # points by rows, with one column of edge between each row and the next
    player: int
    vacancies: int
    ko: int
    passes: int
    moves: int


class Go(Game):
    """Area scoring, with points as in GTP: D4, pass."""

    size: int = 9
    komi: float = 7.5

    best_return = 1
    default_exploration = 0.05
    rave_visits = 1000

    def __post_init__(self) -> None:
        size = self.size
        if not (2 <= size <= len(_COLUMNS) and math.isfinite(self.komi)):
            raise InputError(f"Go needs a size from 2 to {len(_COLUMNS)}, and a finite komi.")
        self.actions = [f"{column}{row + 1}" for row in range(size) for column in _COLUMNS[:size]]
        self.actions.append("pass")
        self._pass, self._width, self._longest = size * size, size + 1, 3 * size * size
        self._points = np.add.outer(
            self._width * np.arange(1, size + 1), range(1, size + 1)
        ).ravel()
        self._action_at = np.zeros((size + 2) * self._width + 1, np.int64)
        self._action_at[self._points] = range(self._pass)
        self.openspiel_name = (
            f"go(board_size={size},komi={float(self.komi)},max_game_length={self._longest})"
        )

    def reset(self, rng: Stream) -> State:
        board = np.zeros(len(self._action_at), _POINT)
        board["color"], board["chain"] = EDGE, range(len(board))
        board["color"][self._points], board["place"][self._points] = EMPTY, range(self._pass)
        board["vacant"][: self._pass] = self._points
        for near in self._neighbours(self._points):
            board["around"][self._points] += np.where(board["color"][near] == EDGE, 0x011, 0x100)
        return State(board, BLACK, self._pass, _NO_KO, 0, 0)

    def turn(self, state: State) -> int:
        return state.player

    def legal(self, state: State, action: int) -> bool:
        if action == self._pass:
            return True
        point = self._points[action]
        return bool(state.board[point].color == EMPTY and self._breathes(state, point))

    def worth_trying(self, state: State, action: int) -> bool:
        if action == self._pass:
            return True
        return not (self._is_eye(state, self._points[action]) or self._wins_by_passing(state))

    def playout_move(self, state: State, rng: Stream) -> int:
        """Random play would take the dead stones off first, and so hide the danger of a pass."""
        return self._pass if self._wins_by_passing(state) else self.random_move(state, rng)

    def random_move(self, state: State, rng: Stream) -> int:
        """From a random place in the list, the first legal point that is no eye of one's own."""
        place = rng.integers(state.vacancies)
        for _ in range(state.vacancies):
            point = int(np.int64(state.board[place].vacant))
            if not self._is_eye(state, point) and self._breathes(state, point):
                return int(self._action_at[point])
            place = place + 1 if place + 1 < state.vacancies else 0
        return self._pass

    def step(self, state: State, action: int, _: Stream) -> tuple[State, tuple[float, float], bool]:
        board, player, vacancies, ko, passes, moves = state
        if action == self._pass:
            ko, passes = _NO_KO, passes + 1
        else:
            (vacancies, ko), passes = self._place(state, self._points[action]), 0
        after = State(board, 1 - player, vacancies, ko, passes, moves + 1)
        if passes < 2 and after.moves < self._longest:
            return after, (0.0, 0.0), False
        lead = self.lead(after)
        return after, victory(BLACK if lead > 0 else WHITE, lead != 0), True

    def lead(self, state: State) -> float:
        """Black's stones, and the empty points that only they reach, less White's and the komi."""
        board, spreading = state.board, True
        for point in self._points:
            board[point].reach = (1, 2, 0)[board[point].color]
        while spreading:
            spreading = False
            for place in range(state.vacancies):
                point = board[board[place].vacant]
                before = point.reach
                for near in self._neighbours(board[place].vacant):
                    point.reach |= board[near].reach
                spreading |= point.reach != before
        lead = 0
        for point in self._points:
            lead += (0, 1, -1, 0)[board[point].reach]
        return lead - self.komi

    def identity(self, state: State) -> tuple[Any, ...]:
        return state.board["color"], state.ko, state.passes

    def render(self, state: State) -> str:
        rows = state.board["color"][self._points].reshape(self.size, self.size)
        lines = [f"{n:2} " + " ".join("XO."[c] for c in row) for n, row in enumerate(rows, start=1)]
        return "\n".join([*reversed(lines), "   " + " ".join(_COLUMNS[: self.size])])

    def _wins_by_passing(self, state: State) -> bool:
        return state.passes == 1 and self.lead(state) * (1 - 2 * state.player) > 0

    def _neighbours(self, point: Any) -> tuple[Any, Any, Any, Any]:
        return point - 1, point + 1, point - self._width, point + self._width

    def _breathes(self, state: State, point: int) -> bool:
        """Whether the mover may put a stone on this empty point."""
        board = state.board
        if _count(board[point], EMPTY):
            return True
        lives = False
        for near in self._neighbours(point):
            color, chain = board[near].color, board[board[near].chain]
            atari = int(chain.liberties) * int(chain.liberty_squares) == int(chain.liberty_sum) ** 2
            lives |= (color != EDGE) & ((color == state.player) != atari)
        return lives and point != state.ko

    def _is_eye(self, state: State, point: int) -> bool:
        """Surrounded by the mover, with too few rival stones at its corners to be false."""
        board, rivals, at_edge = state.board, 0, False
        if _count(board[point], state.player) < 4:
            return False
        for offset in (-self._width - 1, -self._width + 1, self._width - 1, self._width + 1):
            rivals += board[point + offset].color == 1 - state.player
            at_edge |= board[point + offset].color == EDGE
        return rivals + at_edge < 2

    def _place(self, state: State, point: int) -> tuple[int, int]:
        """Put down a stone. Returns the number of empty points, and the ko."""
        board, player, vacancies = state.board, state.player, state.vacancies - 1
        stone, last = board[point], board[vacancies].vacant
        board[stone.place].vacant, board[last].place = last, stone.place
        enclosed = _count(stone, 1 - player) == 4
        stone.color, stone.next, stone.stones = player, point, 1
        stone.liberties = stone.liberty_sum = stone.liberty_squares = 0
        for near in self._neighbours(point):
            board[near].around += (1 << 4 * player) - (1 << 4 * EMPTY)
            _add_liberty(stone, near, int(board[near].color == EMPTY))
            _add_liberty(board[board[near].chain], point, -1)  # harmless where there is no stone
        for near in self._neighbours(point):
            color, chain = board[near].color, board[near].chain
            if (color == player) & (chain != stone.chain):
                _join(board, stone.chain, chain)
            elif (color == 1 - player) & (board[chain].liberties == 0):
                vacancies = self._capture(board, near, vacancies)
        took_one = vacancies == state.vacancies
        return vacancies, int(board[vacancies - 1].vacant) if enclosed & took_one else _NO_KO

    def _capture(self, board: Any, first: int, vacancies: int) -> int:
        point, color = first, board[first].color
        for _ in range(board[board[first].chain].stones):
            stone = board[point]
            stone.color, stone.chain = EMPTY, point
            board[vacancies].vacant, stone.place = point, vacancies
            for near in self._neighbours(point):
                board[near].around += (1 << 4 * EMPTY) - (1 << 4 * color)
                _add_liberty(board[board[near].chain], point, 1)
            point, vacancies = stone.next, vacancies + 1
        return vacancies


def _count(point: Any, color: int) -> Any:
    return point.around >> 4 * color & 0xF


def _add_liberty(chain: Any, point: int, times: int) -> None:
    chain.liberties += times
    chain.liberty_sum += times * point
    chain.liberty_squares += times * point * point


def _join(board: Any, one: int, other: int) -> None:
    small, large = (one, other) if board[one].stones < board[other].stones else (other, one)
    kept, joined, point = board[large], board[small], small
    for _ in range(joined.stones):
        board[point].chain, point = large, board[point].next
    kept.next, joined.next = joined.next, kept.next
    kept.stones += joined.stones
    kept.liberties += joined.liberties
    kept.liberty_sum += joined.liberty_sum
    kept.liberty_squares += joined.liberty_squares
