"""A policy as kernels read it: a table by observation, which fills itself in as it is used."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from mcdist.arrays import Bools, Floats, Ints, Keys
from mcdist.compiled.kernel import kernel
from mcdist.errors import InputError, McdistError
from mcdist.exact.transitions import TOLERANCE
from mcdist.limits import check_size
from mcdist.models.space import Space
from mcdist.stats.alias import fill_alias
from mcdist.stats.index import Index
from mcdist.usercode import blamed

# A state's choice is an action's number, or one of these.
ANY = -1  # any legal action, all equally likely
MIXED = -2  # drawn by the state's row of chances
UNDECIDED = -3  # the policy has not been asked yet

_ASKED_AGAIN = 16  # so many states are asked so many times, to catch a function that draws lots

OTHERS = "*"
"""In a written policy, the row `*,*` gives any legal action to the states that have no row."""


class Choices(NamedTuple):
    """The part of a policy that kernels see, by the rows of its index."""

    choice: Ints  # [rows]
    keep: Ints  # [rows × actions] alias tables, for MIXED rows
    alias: Ints  # [rows × actions]
    epsilon: float  # the chance of ANY in place of the choice


class Policy:
    """The chance of each action in each observation.

    `otherwise` serves the observations that have no row: it is `ANY`, or a function to ask once
    for each, or None if meeting one is an error.
    """

    def __init__(
        self,
        space: Space,
        name: str,
        otherwise: Callable[[Any], Any] | int | None = ANY,
        epsilon: float = 0.0,
    ) -> None:
        self.space, self.name, self.otherwise, self.epsilon = space, name, otherwise, epsilon
        self.index = Index(space.width)
        self._actions = space.actions
        self._choice = np.zeros(0, np.int32)
        self._chances = np.zeros((0, self._actions))
        self._keep = np.zeros((0, self._actions), np.int64)
        self._alias = np.zeros((0, self._actions), np.uint32)
        self._fit()

    def choosing(self, keys: Keys, actions: Ints) -> Self:
        """Set one action, or `ANY`, for each of these observations."""
        rows = self.rows(keys)
        self._choice[rows] = actions
        return self

    def mixing(self, keys: Keys, weights: Floats | Ints) -> Self:
        """Set the chances of the actions in each of these observations, in proportion to their
        weights. Where those are all 0, the choice is `ANY`."""
        rows = self.rows(keys)
        self._fit(mixed=True)
        _apportion(rows, np.require(weights, None, ("C", "W")), self._choice, self._chances)
        first = rows[self._choice[rows] == MIXED] * self._actions
        slots = self._keep.ravel(), self._alias.ravel()
        fill_alias(self._chances.ravel(), first, first + self._actions, *slots)
        return self

    def rows(self, keys: Keys) -> Ints:
        rows = self.index.add(keys)
        self._fit()
        return rows

    def grow(self) -> None:
        check_size(len(self.index) + 1, self._actions)
        self.index.reserve(self.index.capacity + 1)
        self._fit()

    def choices(self) -> Choices:
        return Choices(self._choice, self._keep.ravel(), self._alias.ravel(), self.epsilon)

    def chances(self, keys: Keys, legal: Bools, strict: bool = True) -> Floats:
        """[keys, actions]: the chance of each action, given which of them are legal.

        Unless `strict`, a state for which the policy has no valid answer is not an error.
        """
        rows = self.rows(keys)
        if strict or callable(self.otherwise):
            for row in np.unique(rows[self._choice[rows] == UNDECIDED]):
                with contextlib.suppress(*([] if strict else [McdistError])):
                    self.decide(row)
        choice = self._choice[rows]
        uniform = legal / legal.sum(axis=1, keepdims=True)
        chances = np.where(choice[:, None] == ANY, uniform, choice[:, None] == range(self._actions))
        chances[choice == MIXED] = self._chances[rows[choice == MIXED]]
        if strict and (illegal := (chances > 0) & ~legal).any():
            place, action = np.argwhere(illegal)[0]
            raise self.illegal(keys[place], action)
        return np.asarray((1 - self.epsilon) * chances + self.epsilon * uniform)

    def decide(self, row: int) -> None:
        """Fill in an UNDECIDED row. A kernel may be waiting, so no array is replaced."""
        key = self.index.keys[row]
        if not callable(self.otherwise):
            raise InputError(
                f"The policy {self.name} has no row for the state "
                f"{self.space.state_text(key)!r}, which can be reached. Add one."
            )
        with blamed(f"The policy {self.name}"):
            asked = _ASKED_AGAIN if row < _ASKED_AGAIN else 1
            answer, *again = (self.otherwise(self.space.shown(key)) for _ in range(asked))
        if any(str(other) != str(answer) for other in again):
            raise InputError(
                f"The policy {self.name} gives different answers in the state "
                f"{self.space.state_text(key)!r}. Its first would be kept for good, so to act at "
                "random, return the chances: {action: chance, …}."
            )
        self.answer(row, answer)

    def answer(self, row: int, answer: Any) -> None:
        """Set a row from an action, a sequence of chances, or a mapping of actions to chances."""
        key = self.index.keys[row]
        try:
            if np.isscalar(answer):
                self._choice[row] = self._action(answer)
            else:
                self.mixing(key[None], self._distribution(answer)[None])
        except (ValueError, TypeError) as error:
            state = self.space.state_text(key)
            raise InputError(
                f"The policy {self.name} gives {answer!r} in the state {state!r}. {error}"
            ) from None

    def illegal(self, key: Keys, action: int) -> InputError:
        return InputError(
            f"The policy {self.name} takes the action {str(self.space.action_labels[action])!r} "
            f"in the state {self.space.state_text(key)!r}, where it is not legal."
        )

    def _action(self, answer: Any) -> int:
        if isinstance(answer, bool | np.bool_):
            answer = int(answer)
        return self.space.action_number(answer)

    def _distribution(self, answer: Any) -> Floats:
        if isinstance(answer, Mapping):
            chances = np.zeros(self._actions)
            np.add.at(chances, [self._action(action) for action in answer], list(answer.values()))
        else:
            chances = np.array(answer, np.float64)
        valid = chances.shape == (self._actions,) and chances.min() >= 0
        if not (valid and abs(chances.sum() - 1) <= TOLERANCE):
            raise ValueError(f"It must give an action, or {self._actions} chances that sum to 1.")
        return chances

    def _fit(self, mixed: bool = False) -> None:
        check_size(len(self.index), self._actions)
        self._choice = self.index.fit(self._choice, ANY if self.otherwise == ANY else UNDECIDED)
        if mixed or len(self._chances) or callable(self.otherwise):
            self._chances, self._keep = self.index.fit(self._chances), self.index.fit(self._keep)
            self._alias = self.index.fit(self._alias)


@kernel
def _apportion(rows: Ints, weights: Floats | Ints, choice: Ints, chances: Floats) -> None:
    for i in range(len(rows)):
        row, total = rows[i], 0.0
        choice[row] = ANY
        for action in range(weights.shape[1]):
            if weights[i, action] > 0:
                choice[row] = MIXED if total else action
                total += weights[i, action]
        for action in range(weights.shape[1] if choice[row] == MIXED else 0):
            chances[row, action] = weights[i, action] / total
