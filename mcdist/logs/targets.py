"""The chance that a policy gives to each pair of a log."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mcdist.arrays import Floats, Keys
from mcdist.compiled.stream import Stream
from mcdist.episodes.policy import OTHERS, Policy
from mcdist.errors import InputError, listing
from mcdist.logs.pairs import Pairs
from mcdist.models.contract import Label, Model, whole_numbers
from mcdist.models.space import Space

_UNLOGGED = "(any other)"


class _Logged(Model):
    """A log's states and actions, as far as a policy needs a model. It is never played."""

    def __init__(self, pairs: Pairs) -> None:
        self.actions, self._states = [*pairs.actions, _UNLOGGED], list(pairs.states)
        texts = [",".join(cells) for cells in self._states]
        self._numbers: dict[Any, int] = {whole_numbers(text): n for n, text in enumerate(texts)}
        self._numbers |= {text: number for number, text in enumerate(texts)}
        self._numbers.pop(None, None)

    def reset(self, rng: Stream) -> int:
        return 0

    def parse_state(self, label: str) -> tuple[int, ...] | None:
        """A policy may well have rows for states that the log lacks."""
        numbers = whole_numbers(label)
        padded = label.startswith("0") and label.isdecimal()  # 007 is not 7
        found = self._numbers.get(label, None if padded else self._numbers.get(numbers))
        return None if label == OTHERS else () if found is None else (found,)

    def state_labels(self, keys: Keys) -> Sequence[Label]:
        return [_typed(self._states[state]) for state in keys[:, 0].tolist()]


class LogSpace(Space):
    """All the actions that the log lacks are one, the last."""

    def __init__(self, pairs: Pairs) -> None:
        super().__init__(_Logged(pairs), "the log")
        self.unlogged: dict[str, None] = {}

    def action_number(self, label: Any) -> int:
        with contextlib.suppress(InputError):
            return super().action_number(label)
        self.unlogged[str(label)] = None
        return self.actions - 1

    @functools.cached_property
    def _action_numbers(self) -> dict[str, int]:
        names = {str(name): number for number, name in enumerate(self.action_labels)}
        return {name.casefold().removesuffix(".0"): n for name, n in names.items()} | names


def chances_of(policy: Policy, pairs: Pairs) -> Floats:
    space = policy.space
    if isinstance(space, LogSpace):
        keys = np.arange(len(pairs.states))[:, None]
        legal = np.ones((len(keys), space.actions), np.bool_)
        if callable(function := policy.otherwise):
            policy.otherwise = lambda state: _by_action(function(state), pairs)
        chances = policy.chances(keys, legal)[pairs.state, pairs.action]
        if not chances.any() and space.unlogged:
            raise InputError(
                f"The target's actions are {listing(list(space.unlogged))}, and the log's are "
                f"{listing(list(pairs.actions))}. Spell them alike, or give the --model."
            )
        return chances

    labels = [",".join(cells) for cells in pairs.states]
    keys, valid = space.parse_states(labels)
    for label in (label for label, ok in zip(labels, valid, strict=True) if not ok):
        raise InputError(f"The log does not fit the model: {space.no_such_state(label)}")
    actions = np.array([space.action_number(action) for action in pairs.actions])
    return np.asarray(
        policy.chances(keys, space.legal_at(keys))[pairs.state, actions[pairs.action]]
    )


def _by_action(answer: Any, pairs: Pairs) -> Any:
    """A sequence of chances is for the actions 0, 1, …, in whatever order the log has them."""
    if np.isscalar(answer) or isinstance(answer, Mapping):
        return answer
    if not pairs.actions.keys() <= set(map(str, range(len(answer)))):
        raise InputError(
            f"The target gives {len(answer)} chances in a row, but the log's actions are "
            f"{listing(list(pairs.actions))}, which have no order. Return {{action: chance, …}}."
        )
    return dict(enumerate(answer))


def _typed(cells: tuple[str, ...]) -> Any:
    """A state as a policy function is given it: numbers as numbers, and several as a tuple."""
    if len(cells) == 1 and len(numbers := whole_numbers(cells[0]) or ()) > 1:
        return numbers
    values = tuple(map(_value, cells))
    return values[0] if len(values) == 1 else values


def _value(cell: str) -> Any:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            if np.isfinite(float(number := kind(cell))) and not (
                cell[:2].isdecimal() and cell[0] == "0"
            ):
                return number
    return {"true": True, "false": False}.get(cell.lower(), cell)
