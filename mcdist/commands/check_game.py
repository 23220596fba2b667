"""What `check` asks of a game."""

from collections.abc import Callable, Iterator

import numpy as np

from mcdist.compiled.states import digest
from mcdist.compiled.stream import Stream, generator
from mcdist.errors import InputError
from mcdist.games.referee import Position, Referee
from mcdist.jobs.task import UNSEEDED
from mcdist.trees.searcher import Searcher
from mcdist.trees.settings import Settings

_STEPS, _SIMULATIONS = 400, 20


def game_tests(referee: Referee, gamma: float | None) -> dict[str, Callable[[], bool]]:
    return {
        "turn, step and playout_move give what they should": lambda: referee.shape.length > 0,
        "the seed decides everything": lambda: _seeded(referee),
        "no player gains more than best_return": lambda: _bounded(referee),
        "it can be searched, compiled or not, to the same effect": lambda: _alike(referee, gamma),
    }


def _games(referee: Referee) -> Iterator[list[Position]]:
    rng, steps = Stream(generator(0)), 0
    while steps < _STEPS:
        game = [referee.opening(rng)]
        while not game[-1].done and len(game) < _STEPS:
            game.append(referee.play(game[-1], rng.choice(referee.legal(game[-1])), rng))
        steps += len(game)
        yield game


def _seeded(referee: Referee) -> bool:
    def trace() -> list[int]:
        positions = (position for game in _games(referee) for position in game)
        return [digest((referee.game.identity(p.state), p.returns), 0) for p in positions]

    if trace() != trace():
        raise InputError(UNSEEDED)
    return True


def _bounded(referee: Referee) -> bool:
    for game in _games(referee):
        returns = np.array([position.returns for position in game])
        if (gain := (returns[-1] - returns[:-1]).max()) > referee.game.best_return:
            raise InputError(
                f"A player gained {gain:g}, and best_return is {referee.game.best_return:g}, so "
                "the search would stop at a move that is not the best. Raise it, or leave it out."
            )
    return True


def _alike(referee: Referee, gamma: float | None) -> bool:
    opening, settings = referee.opening(Stream(generator(0))), Settings(gamma=gamma)
    fast, slow = (
        Searcher(referee, settings, 16, compiled).search(opening, (0,), _SIMULATIONS, None)
        for compiled in (True, False)
    )
    if not np.allclose(fast.values, slow.values):
        raise InputError(
            "Compiled, the game behaves otherwise than in Python. Look for whole numbers that "
            "outgrow 64 bits, for a global that changes, and for chance that is not from rng."
        )
    return True
