"""Who can play in a match: mcdist's search, OpenSpiel's, chance, or a user's function."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from typing import Any

from mcdist import usercode
from mcdist.compiled.stream import Stream, generator
from mcdist.errors import InputError, check_choice
from mcdist.games import openspiel
from mcdist.games.referee import Position, Referee
from mcdist.trees.forest import Forest
from mcdist.trees.settings import Settings

_KINDS = ("mcts", "uct", "random", "openspiel")
_BUDGETS = ("simulations", "max_time")
_KEYS = (*_BUDGETS, "trees", "merge", "exploration", "without", "memory")


class Contestant:
    """This one plays at random."""

    def __init__(self, referee: Referee) -> None:
        self._referee = referee

    def begin(self) -> None:
        """Forget the game before."""

    def move(self, position: Position, history: list[int], stream: tuple[int, ...]) -> int | None:
        """None claims a draw."""
        with usercode.blamed(self._referee.name):
            return int(self._referee.game.random_move(position.state, Stream(generator(*stream))))


class _Searching(Contestant):
    def __init__(self, referee: Referee, settings: Settings) -> None:
        self._forest = Forest(referee, settings)
        self._forest.warm(referee.opening(Stream(generator(0))))

    def begin(self) -> None:
        self._forest.clear()

    def move(self, position: Position, history: list[int], stream: tuple[int, ...]) -> int:
        return self._forest.search(position, stream).best


class _Function(Contestant):
    def __init__(self, referee: Referee, function: Callable[[Any], Any]) -> None:
        self._referee, self._function = referee, function

    def move(self, position: Position, history: list[int], stream: tuple[int, ...]) -> int:
        with usercode.blamed("The engine"):
            word = self._function(self._referee.game.copy_state(position.state))
        try:
            return self._referee.action(position, str(word))
        except InputError as error:
            raise InputError(f"An engine must return a move's name, and {error}") from None


class _OpenSpiel(Contestant):
    def __init__(self, referee: Referee, settings: Settings) -> None:
        if referee.game.openspiel_name is None:
            raise InputError(f"OpenSpiel cannot play {referee.name}, which has no openspiel_name.")
        self._name, self._settings = referee.game.openspiel_name, settings.completed(referee)
        self._native = isinstance(referee.game, openspiel.OpenSpiel)
        openspiel.load(self._name)

    def move(self, position: Position, history: list[int], stream: tuple[int, ...]) -> int | None:
        game, settings = openspiel.load(self._name), self._settings
        state = position.state if self._native else game.new_initial_state()
        for action in () if self._native else history:
            if not state.is_terminal():
                state.apply_action(action)
        if state.is_terminal():  # its Go is drawn as soon as a position repeats
            return None
        seed = int(generator(*stream).integers(2**31))
        return int(openspiel.bot(game, settings.simulations, settings.max_time, seed).step(state))


def contestant(source: Any, referee: Referee, usual: Settings) -> Contestant:
    """`source` is as on the command line (`uct`, `trees=4`, `openspiel:max-time=0.1`), a mapping
    of settings, or a function from a state to a move."""
    if isinstance(source, str) and usercode.names_code(source):
        source = usercode.load(source)
    if callable(source):
        return _Function(referee, source)
    kind, changes = ("mcts", dict(source)) if isinstance(source, Mapping) else _read(str(source))
    check_choice("An engine", kind, _KINDS)
    for key in changes:
        check_choice("An engine's setting", key, _BUDGETS if kind == "openspiel" else _KEYS)
    if changes.keys() & _BUDGETS:
        usual = dataclasses.replace(usual, simulations=None, max_time=None)
    settings = dataclasses.replace(usual, plain=kind == "uct", **changes)
    if kind == "random":
        return Contestant(referee)
    return (_OpenSpiel if kind == "openspiel" else _Searching)(referee, settings)


def _read(text: str) -> tuple[str, dict[str, Any]]:
    words = [word.strip() for word in re.split("[:,]", text)]
    kind, changes = "mcts" if "=" in words[0] else words.pop(0), dict[str, Any]()
    for word in words:
        key, _, value = word.partition("=")
        key = key.replace("-", "_")
        try:
            words_for = {"merge": value, "without": value.split("+")}
            changes[key] = words_for[key] if key in words_for else float(value)
        except ValueError:
            raise InputError(f"In the engine {text!r}, {word!r} should be KEY=NUMBER.") from None
    return kind, changes
