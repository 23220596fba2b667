"""A finite model written out in full."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from mcdist.arrays import Bools, Floats, Ints, Keys
from mcdist.errors import InputError
from mcdist.limits import check_size

if TYPE_CHECKING:
    from mcdist.models.space import Space

END = -1
TOLERANCE = 1e-4
"""How far chances may sum from 1, which allows for rounding in a file. They are then rescaled."""


class Transitions(NamedTuple):
    """The outcomes of each pair of a state and an action, numbered state × actions + action."""

    keys: Keys  # [states, width] the observation of each state
    start: Floats  # [states] the chance of starting there
    first: Ints  # [pairs + 1] where a pair's outcomes begin; an illegal action has none
    chance: Floats  # [outcomes]
    next_state: Ints  # [outcomes] or END
    reward: Floats  # [outcomes]
    numbers: Mapping[Any, int]  # of the model's own states, if it has any

    @classmethod
    def of(
        cls, keys: Keys, start: Floats, actions: int, pair: Ints, outcomes: tuple[Any, Any, Any]
    ) -> Self:
        """From each outcome's pair and its chance, next state and reward, in any order."""
        chance, next_state, reward = map(np.asarray, outcomes)
        order = np.argsort(pair, kind="stable")
        order = order[chance[order] > 0]
        pair, chance = pair[order], chance[order].astype(np.float64, copy=False)
        chance /= np.bincount(pair, chance)[pair]
        first = np.zeros(len(keys) * actions + 1, np.uint32)
        first[1:] = np.bincount(pair, minlength=len(keys) * actions).cumsum()
        next_state = next_state[order].astype(np.int32, copy=False)
        reward = reward[order].astype(np.float64, copy=False)
        return cls(keys, start / start.sum(), first, chance, next_state, reward, {})

    @property
    def states(self) -> int:
        return len(self.keys)

    @property
    def legal(self) -> Bools:
        """[states, actions]"""
        return (np.diff(self.first) > 0).reshape(self.states, -1)

    @property
    def pair(self) -> Ints:
        """[outcomes]"""
        return np.repeat(np.arange(len(self.first) - 1, dtype=np.int32), np.diff(self.first))


def explore(space: "Space") -> Transitions | None:
    """All that a model's `reset_chances` and `step_chances` can reach, if it has them."""
    model, actions = space.model, space.actions
    starts = model.reset_chances()
    if starts is None:
        return None
    states: list[Any] = []
    numbers: dict[Any, int] = {}

    def number(state: Any) -> int:
        if state not in numbers:
            numbers[state] = len(states)
            states.append(state)
            check_size(len(states), actions)
        return numbers[state]

    possible = ((chance, number(state)) for chance, state in starts if chance)
    start_chances, start_states = zip(*possible, strict=True)
    _check_sum(start_chances, f"{space.name}.reset_chances()")
    rows = []
    for origin, state in enumerate(states):  # grows as it goes
        for action in (action for action in range(actions) if model.legal(state, action)):
            outcomes = list(model.step_chances(state, action))
            call = f"{space.name}.step_chances({state}, {action})"
            _check_sum([chance for chance, *_ in outcomes], call)
            rows += [
                (origin * actions + action, chance, END if done else number(after), reward)
                for chance, after, reward, done in outcomes
                if chance > 0
            ]
    keys = np.array([space.key(model.observe(state)) for state in states])
    start = np.bincount(start_states, start_chances, len(states)).astype(np.float64)
    pair, chance, next_state, reward = map(np.array, zip(*rows, strict=True))
    return Transitions.of(keys, start, actions, pair, (chance, next_state, reward))._replace(
        numbers=numbers
    )


def _check_sum(chances: Any, call: str) -> None:
    if not abs(sum(chances) - 1) <= TOLERANCE or min(chances) < 0:
        raise InputError(
            f"The chances from {call} sum to {sum(chances):g}. "
            "They must sum to 1, and none may be negative."
        )
