"""Keeps a game in plain Python: reads moves, plays them, and holds it to the contract."""

import functools
import math
import numbers
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from mcdist.compiled.states import plain
from mcdist.compiled.stream import Stream, generator
from mcdist.errors import InputError, listing
from mcdist.games.contract import Game
from mcdist.games.solitaire import Solitaire
from mcdist.limits import MAX_MOVES_OF_A_GAME, MAX_PLAYERS
from mcdist.models.contract import whole_numbers
from mcdist.models.space import name_actions
from mcdist.usercode import blamed

_WORD = re.compile(r"(?:\([^)]*\)|[^,;\s])+")  # a comma within brackets is part of a move
_TRIAL_STEPS = 500


class Position(NamedTuple):
    state: Any
    ply: int  # the moves so far
    returns: tuple[float, ...]  # what each player has gained so far
    done: bool = False


class Shape(NamedTuple):
    """What a few trial games looked like."""

    length: float
    width: int  # the usual number of legal moves


class Referee:
    def __init__(self, game: Game, name: str) -> None:
        self.game, self.name = game, name
        self._labels = {str(label).casefold() for label in name_actions(name, game.actions)}
        if game.action_count > MAX_MOVES_OF_A_GAME:
            raise InputError(
                f"{name} has over {MAX_MOVES_OF_A_GAME:,} actions, which is the limit."
            )
        if game.players not in range(1, MAX_PLAYERS + 1):
            raise InputError(f"{name}.players must be from 1 to {MAX_PLAYERS}.")

    def opening(self, rng: Stream, start: str | None = None) -> Position:
        """The game's first position or, given one, the state that a user wrote."""
        with blamed(self.name):
            state = plain(self.game.reset(rng))
            if start is not None:
                named = getattr(self.game, "state_named", None)
                state = self._written(start, state) if named is None else plain(named(start, rng))
        return Position(state, 0, (0.0,) * self.game.players)

    def turn(self, position: Position) -> int:
        with blamed(self.name):
            player = self.game.turn(position.state)
        if player not in range(self.game.players):
            raise InputError(
                f"{self.name}.turn gave {player!r}, but players are numbered from 0 to "
                f"{self.game.players - 1}."
            )
        return int(player)

    def legal(self, position: Position) -> list[int]:
        moves = np.zeros(self.game.action_count, np.int64)
        with blamed(self.name):
            count = self.game.legal_moves(position.state, moves)
        if not count:
            raise InputError(
                f"{self.name} has no legal move in this position, though the game has not ended:\n"
                f"{self.board(position)}\nEnd it in step(), or allow a pass."
            )
        return list(moves[:count].tolist())

    def label(self, position: Position, action: int) -> str:
        return self.game.move_label(position.state, action)

    def board(self, position: Position) -> str:
        with blamed(self.name):
            return str(self.game.render(position.state))

    def play(self, position: Position, action: int, rng: Stream) -> Position:
        with blamed(self.name):
            outcome = self.game.step(self.game.copy_state(position.state), action, rng)
        rewards = outcome[1] if isinstance(outcome, tuple) and len(outcome) == 3 else None
        if not (isinstance(rewards, tuple) and len(rewards) == self.game.players):
            raise InputError(
                f"{self.name}.step must return (next state, rewards, whether it ended), with the "
                f"rewards as a tuple of {self.game.players}: one for each player."
            )
        if not all(isinstance(each, numbers.Real) and math.isfinite(each) for each in rewards):
            raise InputError(f"{self.name}.step gave the rewards {rewards}. They must be finite.")
        returns = tuple(float(a + b) for a, b in zip(position.returns, rewards, strict=True))
        return Position(plain(outcome[0]), position.ply + 1, returns, bool(outcome[2]))

    def action(self, position: Position, word: str) -> int:
        """The legal move that a user wrote."""
        labels = {action: self.label(position, action) for action in self.legal(position)}
        known = {_squeezed(label): action for action, label in labels.items()}
        if isinstance(self.game.actions, int):
            known = {str(action): action for action in labels} | known
        if _squeezed(word) in known:
            return known[_squeezed(word)]
        problem = "legal here" if _squeezed(word) in self._labels else f"a move of {self.name}"
        raise InputError(
            f"{word!r} is not {problem}. The legal moves are {listing([*labels.values()], most=9)}."
        )

    def after(self, position: Position, moves: str | Iterable[Any], rng: Stream) -> Position:
        """The position that these moves lead to, in which the game must still go on."""
        words = list(self._words(moves))
        for number, word in enumerate(words, start=1):
            try:
                action = self.action(position, word)
            except InputError as error:
                raise InputError(f"Move {number} of {','.join(words)}: {error}") from None
            position = self.play(position, action, rng)
            if position.done:
                raise InputError(
                    f"Move {number} of {','.join(words)}: {word!r} finishes the game "
                    f"({self.outcome(position)}), so there is nothing to search."
                )
        return position

    def outcome(self, position: Position) -> str:
        returns = position.returns
        if len(returns) == 1:
            return f"the return is {returns[0]:g}"
        if returns.count(max(returns)) > 1:
            return "a draw"
        return f"player {returns.index(max(returns)) + 1} wins"

    @functools.cached_property
    def shape(self) -> Shape:
        """Playing the trial games also brings most breaches of the contract to light."""
        rng, widths, games = Stream(generator(0)), list[int](), 0
        while len(widths) < _TRIAL_STEPS // 10:
            position, games = self.opening(rng), games + 1
            while not position.done and position.ply < _TRIAL_STEPS:
                self.turn(position)
                legal = self.legal(position) if position.ply % 8 == 0 else None
                widths.append(widths[-1] if legal is None else len(legal))
                position = self.play(position, self._playout_move(position, rng), rng)
        return Shape(len(widths) / games, math.ceil(np.percentile(widths, 75)))

    @property
    def sign(self) -> float:
        """−1 where the rewards stand for costs, which results show as they were given."""
        return self.game.sign if isinstance(self.game, Solitaire) else 1.0

    def _playout_move(self, position: Position, rng: Stream) -> int:
        with blamed(self.name):
            action = self.game.playout_move(position.state, rng)
            if action in range(self.game.action_count) and self.game.legal(position.state, action):
                return action
        raise InputError(
            f"{self.name}.playout_move gave {action!r}, which is not the number of a legal move "
            f"in this position:\n{self.board(position)}"
        )

    def _words(self, moves: str | Iterable[Any]) -> Iterator[str]:
        for word in _WORD.findall(moves) if isinstance(moves, str) else map(str, moves):
            run_together = word.isdecimal() and all(len(label) == 1 for label in self._labels)
            yield from word if run_together else [word]

    def _written(self, text: str, like: Any) -> Any:
        parts, given = like if isinstance(like, tuple) else (like,), whole_numbers(text)
        if not all(isinstance(part, int) for part in parts):
            raise InputError(f"--start cannot give a state of {self.name}. Reach it with --moves.")
        if given is None or len(given) != len(parts):
            example = ",".join(str(int(part)) for part in parts)
            raise InputError(f"{self.name} has no state {text!r}. Its states look like {example}.")
        return getattr(type(like), "_make", tuple)(given) if parts is like else given[0]


def _squeezed(label: str) -> str:
    return "".join(label.casefold().split())
