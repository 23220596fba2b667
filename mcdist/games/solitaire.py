"""A model as a game for one, so that the search can plan in it."""

from typing import Any

from mcdist.compiled.stream import Stream
from mcdist.errors import InputError
from mcdist.games.contract import Game
from mcdist.models.contract import Model
from mcdist.models.space import Space


class Solitaire(Game):
    """Its states are the model's, each with whether its hidden part is still to be drawn.

    The search must not know what a policy could not. So where a model observes less than its state,
    each simulation draws the rest afresh, and positions that look alike are one.
    """

    players = 1
    default_exploration = 1.7  # a model's returns have longer tails than a game's

    def __init__(self, space: Space) -> None:
        if (reason := space.model.why_fixed_start()) is not None:
            raise InputError(f"{space.name} cannot be searched: {reason}.")
        self.space, self.model = space, space.model
        self.actions, self.compiled = space.action_labels, space.model.compiled
        self.default_gamma = space.model.default_gamma
        self.sign = -1.0 if space.model.minimize else 1.0
        self._hides = type(space.model).observe is not Model.observe

    def reset(self, rng: Stream) -> Any:
        return self.model.reset(rng), True

    def turn(self, state: Any) -> int:
        return 0

    def legal(self, state: Any, action: int) -> bool:
        return self.model.legal(state[0], action)

    def step(self, state: Any, action: int, rng: Stream) -> tuple[Any, tuple[float], bool]:
        inner, undrawn = state
        if self._hides:
            rng.random()  # tells the search that this step may go otherwise next time
            if undrawn:
                inner = self.model.start_at(self.model.observe(inner), rng)
        inner, reward, done = self.model.step(inner, action, rng)
        return (inner, False), (self.sign * reward,), done

    def identity(self, state: Any) -> Any:
        return self.model.observe(state[0])

    def render(self, state: Any) -> str:
        return f"state {self.space.state_text(self.space.key(self.identity(state)))}"

    def state_named(self, label: str, rng: Stream) -> Any:
        key = self.space.start_keys([label])[0]
        return self.model.start_at(self.space.observation(key), rng), True
