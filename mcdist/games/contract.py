"""What the search asks of a game. The built-in ones use nothing more than this."""

import copy
import dataclasses
import math
from typing import Any, dataclass_transform

from mcdist.arrays import Ints
from mcdist.compiled.stream import Stream

_GUESSES = 8  # random actions that are tried for a legal one, before all are


@dataclass_transform(eq_default=False)
class Game:
    """A game in which all can see all. Set `actions`, and write `reset`, `turn` and `step`.

    As with a `Model`, annotated fields are parameters, the methods are compiled, and all chance
    must come from `rng`. A state may hold NumPy arrays, and `step` may change them in place.
    """

    actions: Any = None
    """How many moves there are, or their names. Every game sets this."""
    players: Any = 2
    best_return: Any = math.inf
    """The most that a player can gain from any position on: 1 if only winning pays. A move that
    is proven to reach it settles its position."""
    default_gamma: Any = 1.0
    default_exploration: Any = 1.2
    rave_visits: Any = 0
    """For a game where a move is about as good whenever it is played: the visits at which a move's
    own value counts as much as that of playing it later on. 0 leaves the latter out."""
    compiled: Any = True
    """False runs the game as plain Python."""
    openspiel_name: Any = None
    """The same game in OpenSpiel, with the same numbers for its actions."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, eq=False)

    def reset(self, rng: Stream) -> Any:
        """The first position."""
        raise NotImplementedError("a game needs a method reset(self, rng)")

    def turn(self, state: Any) -> int:
        """The player to move, from 0."""
        raise NotImplementedError("a game needs a method turn(self, state)")

    def step(self, state: Any, action: int, rng: Stream) -> tuple[Any, tuple[float, ...], bool]:
        """The next state, each player's reward, and whether the game has ended."""
        raise NotImplementedError("a game needs a method step(self, state, action, rng)")

    def legal(self, state: Any, action: int) -> bool:
        return True

    def render(self, state: Any) -> str:
        return str(state)

    # What the game knows of good play. Plain UCT uses neither.

    def playout_move(self, state: Any, rng: Stream) -> int:
        """The move to play beyond the tree."""
        return self.random_move(state, rng)

    def worth_trying(self, state: Any, action: int) -> bool:
        """False for a legal move that is surely no better than one for which this is True."""
        return True

    # These serve any game as they are, and a game may have a faster way.

    def legal_moves(self, state: Any, moves: Ints) -> int:
        """Write the legal moves at the beginning of `moves`, and return how many there are."""
        count = 0
        for action in range(self.action_count):
            moves[count] = action
            count += 1 if self.legal(state, action) else 0
        return count

    def random_move(self, state: Any, rng: Stream) -> int:
        for _ in range(_GUESSES):
            action: int = rng.integers(self.action_count)
            if self.legal(state, action):
                return action
        chosen, count = -1, 0
        for action in range(self.action_count):
            if self.legal(state, action):
                count += 1
                chosen = action if rng.integers(count) == 0 else chosen
        if not count:
            raise ValueError("no move is legal, though step() has not ended the game")
        return chosen

    def identity(self, state: Any) -> Any:
        """What tells a position from others. Equal ones share their part of the tree."""
        return state

    def copy_state(self, state: Any) -> Any:
        return copy.deepcopy(state)

    def move_label(self, state: Any, action: int) -> str:
        return str(self.actions[action] if hasattr(self.actions, "__len__") else action)

    @property
    def action_count(self) -> int:
        return len(self.actions) if hasattr(self.actions, "__len__") else int(self.actions)


def victory(player: int, won: bool) -> tuple[float, float]:
    """The rewards of two players: 1 and −1 if `player` has won, and otherwise nothing."""
    first = float(won * (1 - 2 * player))
    return first, -first
