"""OpenSpiel's games of perfect information, and its C++ search as an opponent."""

import math
from typing import Any

from mcdist.arrays import Ints
from mcdist.compiled.stream import Stream
from mcdist.errors import InputError, suggestion
from mcdist.games.contract import Game

_EXPLORATION, _MEGABYTES = 2.0, 4000  # as in OpenSpiel's own examples


class OpenSpiel(Game):
    """Its states are OpenSpiel's, and never one at which chance is to move."""

    compiled = False

    def __init__(self, name: str) -> None:
        self.openspiel_name, self._game = name, load(name)
        kind, types = self._game.get_type(), _pyspiel().GameType
        if kind.dynamics != types.Dynamics.SEQUENTIAL:
            raise InputError(f"openspiel:{name} cannot be searched: its players move at once.")
        if kind.information != types.Information.PERFECT_INFORMATION:
            raise InputError(
                f"openspiel:{name} cannot be searched: it has hidden information, which a search "
                "would see, and so plan as if a player knew it."
            )
        if kind.chance_mode == types.ChanceMode.SAMPLED_STOCHASTIC:
            raise InputError(f"openspiel:{name} cannot be searched: it keeps its chance to itself.")
        self.actions, self.players = self._game.num_distinct_actions(), self._game.num_players()
        if kind.reward_model == types.RewardModel.TERMINAL:
            self.best_return = self._game.max_utility()

    def __reduce__(self) -> tuple[Any, ...]:
        return OpenSpiel, (self.openspiel_name,)

    def reset(self, rng: Stream) -> Any:
        return _after_chance(self._game.new_initial_state(), rng)

    def turn(self, state: Any) -> int:
        return int(state.current_player())

    def legal(self, state: Any, action: int) -> bool:
        return action in state.legal_actions()

    def legal_moves(self, state: Any, moves: Ints) -> int:
        legal = state.legal_actions()
        moves[: len(legal)] = legal
        return len(legal)

    def random_move(self, state: Any, rng: Stream) -> Any:
        legal = state.legal_actions()
        return legal[rng.integers(len(legal))]

    def step(self, state: Any, action: int, rng: Stream) -> tuple[Any, tuple[float, ...], bool]:
        before = state.returns()
        state.apply_action(action)
        rewards = map(float.__sub__, _after_chance(state, rng).returns(), before)
        return state, tuple(rewards), state.is_terminal()

    def identity(self, state: Any) -> Any:
        return state.history_str()  # a board alone may not tell of ko or of repetitions

    def copy_state(self, state: Any) -> Any:
        return state.clone()

    def move_label(self, state: Any, action: int) -> str:
        return str(state.action_to_string(action))

    def render(self, state: Any) -> str:
        return str(state).rstrip()


def load(name: str) -> Any:
    pyspiel, short = _pyspiel(), name.partition("(")[0]
    if short not in pyspiel.registered_names():
        hint = suggestion(short, pyspiel.registered_names())
        raise InputError(f"OpenSpiel has no game {short!r}.{hint}")
    try:
        return pyspiel.load_game(name)
    except pyspiel.SpielError as error:
        raise InputError(f"Cannot load openspiel:{name}: {error}") from None


def bot(game: Any, simulations: int | None, seconds: float | None, seed: int) -> Any:
    """UCT with one random playout a simulation, and with its solver."""
    pyspiel = _pyspiel()
    return pyspiel.MCTSBot(
        game,
        pyspiel.RandomRolloutEvaluator(1, seed),
        uct_c=_EXPLORATION,
        max_simulations=min(simulations or math.inf, 2**31 - 1),
        max_memory_mb=_MEGABYTES,
        solve=True,
        seed=seed,
        verbose=False,
        max_wall_clock_time=seconds or -1.0,
    )


def _after_chance(state: Any, rng: Stream) -> Any:
    while state.is_chance_node():
        outcomes, chances = zip(*state.chance_outcomes(), strict=True)
        state.apply_action(rng.choice(outcomes, chances))
    return state


def _pyspiel() -> Any:
    try:
        import pyspiel
    except ImportError:
        raise InputError("That needs OpenSpiel: pip install open_spiel") from None
    return pyspiel
