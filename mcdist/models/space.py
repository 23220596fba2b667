"""A model's observations and actions: between its own values, users' labels and kernels' keys."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mcdist.arrays import Bools, Keys
from mcdist.compiled.stream import Stream, generator
from mcdist.compiled.tuples import NOT_WHOLE
from mcdist.errors import InputError, listing, suggestion
from mcdist.exact.transitions import Transitions, explore
from mcdist.limits import check_size
from mcdist.models.contract import Label, Model, label_text
from mcdist.stats.index import ABSENT, Index
from mcdist.usercode import blamed


class Space:
    """All that mcdist derives from a model, worked out once."""

    def __init__(self, model: Model, name: str | None = None) -> None:
        self.model, self.name = model, name or type(model).__name__
        with blamed(self.name):
            self._sample = model.observe(model.reset(Stream(generator(0))))
            self.action_labels = name_actions(self.name, model.actions)
        self.width = len(self.key(self._sample))
        self.actions = len(self.action_labels)
        self._refuse_swapped_outcome()

    @functools.cached_property
    def table(self) -> Transitions | None:
        """The exact transition table, if the model can give one."""
        with blamed(self.name):
            return self.model.exact_table() or explore(self)

    @functools.cached_property
    def listed(self) -> Index | None:
        """Every observation, if they are known."""
        with blamed(self.name):
            listed = self.model.all_observations()
            keys = None if listed is None else np.array([self.key(each) for each in listed])
        if keys is None and self.table is None:
            return None
        index = Index(self.width)
        index.add(self.table.keys if keys is None and self.table else np.asarray(keys))
        return index

    def _refuse_swapped_outcome(self) -> None:
        """Any other fault of `step` is left for the run to meet, which can name its seed."""
        rng, done = Stream(generator(0)), None
        with contextlib.suppress(Exception):
            state = self.model.reset(rng)
            action = next(a for a in range(self.actions) if self.model.legal(state, a))
            done = self.model.step(state, action, rng)[2]
        if isinstance(done, float):
            raise InputError(
                f"{self.name}.step gave {done!r} for whether the episode ended. Return (next "
                "state, reward, True or False), in that order."
            )

    def key(self, observation: Any) -> tuple[int, ...]:
        parts = observation if isinstance(observation, tuple) else (observation,)
        if not parts or not all(isinstance(part, int | np.integer | np.bool_) for part in parts):
            raise InputError(f"{self.name} gave {observation!r}, but {NOT_WHOLE}.")
        return tuple(map(int, parts))

    def observation(self, key: Iterable[Any]) -> Any:
        """The observation that has this key, in the model's own types."""
        if not isinstance(self._sample, tuple):
            return type(self._sample)(*key)
        parts = (type(like)(part) for like, part in zip(self._sample, key, strict=True))
        return getattr(type(self._sample), "_make", tuple)(parts)

    def shown(self, key: Iterable[Any]) -> Any:
        """A state as a policy function is given it."""
        if type(self.model).state_labels is Model.state_labels:
            return self.observation(key)
        return self.model.state_labels(np.array([key]))[0]

    def state_text(self, key: Iterable[Any]) -> str:
        return label_text(self.model.state_labels(np.array([key]))[0])

    def parse_states(self, labels: Sequence[str]) -> tuple[Keys, list[bool | None]]:
        """The keys of states that a user wrote, and for each whether it is a state that an episode
        can be in. None stands for a terminal one."""
        parsed = [self.model.parse_state(label) for label in labels]
        valid = np.array([key is not None and len(key) == self.width for key in parsed], np.bool_)
        keys = np.zeros((len(labels), self.width), np.int64)
        if valid.any():
            keys[valid] = np.array(list(itertools.compress(parsed, valid)))
        if self.listed is not None:
            valid &= self.listed.find(keys) != ABSENT
        verdicts = zip(parsed, valid.tolist(), strict=True)
        return keys, [None if key == () else ok for key, ok in verdicts]

    def legal_at(self, keys: Keys) -> Bools:
        """[keys, actions]. Every action is taken for legal in a model that cannot say."""
        model, rng = self.model, Stream(generator(0))
        if model.why_fixed_start() is not None or type(model).legal is Model.legal:
            return np.ones((len(keys), self.actions), np.bool_)
        with blamed(self.name):
            states = (model.start_at(self.observation(key), rng) for key in keys)
            return np.array([[model.legal(s, a) for a in range(self.actions)] for s in states])

    def start_keys(self, labels: Sequence[str]) -> Keys:
        keys, valid = self.parse_states(labels)
        for label, is_state in zip(labels, valid, strict=True):
            if is_state is None:
                raise InputError(f"An episode cannot start in {label!r}, which is terminal.")
            if not is_state:
                raise InputError(f"Cannot start there: {self.no_such_state(label)}")
        return keys

    def no_such_state(self, label: str) -> str:
        if self.listed is None:
            example = self.state_text(self.key(self._sample))
            return f"{self.name} has no state {label!r}. Its states look like {example!r}."
        known = [label_text(each) for each in self.model.state_labels(self.listed.keys[:10_000])]
        hint = "" if any(map(str.isdigit, label)) else suggestion(label, known)
        return (
            f"{self.name} has no state {label!r}. It has {listing(known, len(self.listed))}.{hint}"
        )

    def stuck(self, key: Iterable[Any]) -> InputError:
        return InputError(
            f"{self.name} has no legal action in the state {self.state_text(key)!r}. "
            "Make legal() allow one, or have step() end the episode on the way there."
        )

    def uneven(self, key: tuple[int, ...]) -> InputError:
        return InputError(
            f"{self.name} gave the observation {key}, but others have {self.width} parts. "
            "Make them all the same length."
        )

    def action_number(self, label: Any) -> int:
        """The number of an action that a user gave by its name or, failing that, its number."""
        for spelling in (str(label), str(label).casefold(), str(label).removesuffix(".0")):
            if spelling in self._action_numbers:
                return self._action_numbers[spelling]
        names = [str(name) for name in self.action_labels]
        raise InputError(
            f"{self.name} has no action {str(label)!r}. It has {listing(names)}."
            + suggestion(str(label), names)
        )

    @functools.cached_property
    def _action_numbers(self) -> dict[str, int]:
        names = {str(name): number for number, name in enumerate(self.action_labels)}
        numbers = {str(number): number for number in names.values()}
        if any(name.lstrip("-").isdigit() for name in names):
            numbers = {}  # a number could mean either
        return numbers | {name.casefold(): number for name, number in names.items()} | names


def name_actions(name: str, actions: Any) -> Sequence[Label]:
    if actions is None:
        raise InputError(
            f"{name} does not say what its actions are. In its class, write their number "
            "or their names, as in actions = 3 or actions = ('wait', 'sell')."
        )
    counted = isinstance(actions, int | np.integer)
    check_size(1, actions if counted else len(actions))
    labels = [np.asarray(label).tolist() for label in (range(actions) if counted else actions)]
    if not labels or isinstance(actions, str) or len(set(map(str, labels))) < len(labels):
        raise InputError(f"{name}.actions must be a count above 0, or distinct names.")
    return [label if isinstance(label, int) else str(label) for label in labels]
