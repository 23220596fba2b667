"""A model that samples from a transition table."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from mcdist.arrays import Bools, Floats, Ints, Keys
from mcdist.compiled.kernel import kernel
from mcdist.compiled.stream import Stream
from mcdist.errors import InputError, listing
from mcdist.exact.transitions import END, TOLERANCE, Transitions
from mcdist.limits import check_size
from mcdist.models.contract import Label, Model, label_text
from mcdist.stats.alias import build_alias, draw

_TWINS_WITHIN = 16  # actions


class Rows(NamedTuple):
    """A table's columns, with states and actions as positions in their lists of labels."""

    state: Ints
    action: Ints
    next_state: Ints
    probability: Floats
    reward: Floats
    done: Bools


class Table(Model):
    """A finite MDP. Make one with `Table.from_rows` or `Table.from_arrays`."""

    def __init__(
        self,
        rows: Rows,
        states: Sequence[Label],
        actions: Sequence[Label],
        start: Floats | None = None,
        minimize: bool = False,
        where: Callable[[int], str] = lambda row: f"Row {row + 1}",
    ) -> None:
        """`where` names a row in an error."""
        check_size(len(states), len(actions))
        _check(rows, states, actions, where)
        self.grid: dict[str, Any] | None = None
        self.actions, self.minimize, self.notes = actions, minimize, list[str]()

        # A state is terminal if none of its rows leads anywhere else or pays.
        lively = (rows.probability > 0) & ((rows.next_state != rows.state) | (rows.reward != 0))
        live = np.bincount(rows.state[lively], minlength=len(states)) > 0
        start = 1.0 * live if start is None else _checked_start(start, live, states)
        if not live.any():
            raise InputError("Every state of the table is terminal, so no episode can start.")
        self._labels = [label for label, alive in zip(states, live, strict=True) if alive]
        self._terminal = [label for label, alive in zip(states, live, strict=True) if not alive]
        number = np.where(live, live.cumsum() - 1, END).astype(np.int32)

        pair = number[rows.state] * np.int32(len(actions)) + rows.action.astype(np.int32)
        outcomes = (
            np.where(live[rows.state], rows.probability, 0),
            np.where(rows.done, np.int32(END), number[rows.next_state]),
            rows.reward,
        )
        keys = np.arange(len(self._labels))[:, None]
        self._table = table = Transitions.of(keys, start[live], len(actions), pair, outcomes)
        self._width, self._spans = (
            len(actions),
            np.column_stack([table.first[:-1], np.diff(table.first)]),
        )
        _share_twins(self._spans, len(actions), table.chance, table.next_state, table.reward)
        self._next, self._reward = table.next_state, table.reward
        self._keep, self._alias = build_alias(table.chance, table.first)
        self._starts = np.flatnonzero(table.start)
        chances = table.start[self._starts]
        self._start_keep, self._start_alias = build_alias(chances, np.array([0, len(chances)]))

    @classmethod
    def from_rows(
        cls,
        rows: Iterable[Sequence[Any]],
        start: dict[Any, float] | None = None,
        minimize: bool = False,
    ) -> Self:
        """From (state, action, next state, probability, reward), each with an optional `done`."""
        rows = [(*row, False)[:6] for row in rows]
        if not rows or any(len(row) < 6 for row in rows):
            raise InputError("Each row needs a state, action, next state, probability and reward.")
        state, action, after, probability, reward, done = zip(*rows, strict=True)
        states = {
            label: n for n, label in enumerate(dict.fromkeys([*state, *after, *(start or ())]))
        }
        actions = {label: n for n, label in enumerate(dict.fromkeys(action))}
        columns = Rows(
            np.array([states[label] for label in state]),
            np.array([actions[label] for label in action]),
            np.array([states[label] for label in after]),
            np.array(probability, np.float64),
            np.array(reward, np.float64),
            np.array(done, np.bool_),
        )
        chances = None if start is None else np.array([start.get(label, 0.0) for label in states])
        return cls(columns, list(states), list(actions), chances, minimize)

    @classmethod
    def from_arrays(
        cls,
        transitions: Any,
        rewards: Any,
        *,
        axes: str,
        start: Any = None,
        minimize: bool = False,
        states: Sequence[Label] | None = None,
        actions: Sequence[Label] | None = None,
    ) -> Self:
        """From dense or sparse arrays.

        `axes` is "state,action,next", or pymdptoolbox's "action,state,next". `rewards` has the
        shape of `transitions`, or is [state, action] or [state]. An action whose probabilities are
        all 0 does not exist in that state.
        """
        from mcdist.models.matrices import unpack

        columns, state_count, action_count = unpack(transitions, rewards, axes)
        rows = Rows(*columns, done=np.zeros(len(columns[0]), np.bool_))
        states = range(state_count) if states is None else list(states)
        actions = range(action_count) if actions is None else list(actions)
        if (len(set(states)), len(set(actions))) != (state_count, action_count):
            raise InputError(
                f"The arrays need {state_count} state and {action_count} action labels."
            )
        start = None if start is None else np.asarray(start, np.float64)
        return cls(rows, states, actions, start, minimize, lambda _: f"With the axes {axes}")

    def reset(self, rng: Stream) -> int:
        return int(
            self._starts[draw(self._start_keep, self._start_alias, 0, len(self._starts), rng)]
        )

    def step(self, state: int, action: int, rng: Stream) -> tuple[Any, float, bool]:
        first, count = self._span(state, action)
        outcome = draw(self._keep, self._alias, first, count, rng)
        return np.int64(self._next[outcome]), self._reward[outcome], self._next[outcome] == END

    def legal(self, state: int, action: int) -> bool:
        return bool(self._span(state, action)[1] > 0)

    def _span(self, state: int, action: int) -> tuple[Any, Any]:
        pair = np.uint32(state * self._width + action)
        return np.int64(self._spans[pair, 0]), np.int64(self._spans[pair, 1])

    def exact_table(self) -> Transitions:
        return self._table

    def state_labels(self, keys: Keys) -> Sequence[Label]:
        return [self._labels[state] for state in keys[:, 0].tolist()]

    def parse_state(self, label: str) -> tuple[int, ...] | None:
        return self._keys.get(label)

    def grid_layout(self) -> dict[str, Any] | None:
        return self.grid

    def remarks(self) -> list[str]:
        terminal = listing([label_text(label) for label in self._terminal[:9]], len(self._terminal))
        return [*self.notes, f"Terminal states: {terminal or 'none'}."]

    @functools.cached_property
    def _keys(self) -> dict[str, tuple[int, ...]]:
        live = {label_text(label): (state,) for state, label in enumerate(self._labels)}
        return {**dict.fromkeys(map(label_text, self._terminal), ()), **live}


@kernel
def _share_twins(spans: Ints, actions: int, chance: Floats, after: Ints, reward: Floats) -> None:
    """Let actions with the very same outcomes sample from one copy of them.

    Tables fitted to data fill in the actions that were never seen with one stand-in. Without the
    copies such a table fits the processor's cache, and is sampled several times as fast.
    """
    for pair in range(len(spans)):
        first, count = spans[pair, 0], spans[pair, 1]
        for earlier in range(pair - 1, pair - 1 - min(pair % actions, _TWINS_WITHIN), -1):
            twin, same = spans[earlier, 0], spans[earlier, 1] == count
            for i in range(count * same):
                here, there = first + i, twin + i
                same = (
                    chance[here] == chance[there]
                    and after[here] == after[there]
                    and reward[here] == reward[there]
                )
                if not same:
                    break
            if same:
                spans[pair, 0] = twin
                break


class SumError(InputError):
    """Probabilities that do not sum to 1."""

    def __init__(self, finding: str, total: float, advice: str) -> None:
        super().__init__(f"{finding} {advice}")
        self.finding, self.total = finding, total


def _check(
    rows: Rows, states: Sequence[Label], actions: Sequence[Label], where: Callable[[int], str]
) -> None:
    def name(row: Any) -> str:
        action = f" and the action {str(actions[rows.action[row]])!r}" * (len(actions) > 1)
        return f"the state {label_text(states[rows.state[row]])!r}{action}"

    for row in np.flatnonzero(~(rows.probability >= 0))[:1]:
        raise InputError(
            f"{where(int(row))}: a probability for {name(row)} is {rows.probability[row]:g}. "
            "It must be from 0 to 1."
        )
    for row in np.flatnonzero(~np.isfinite(rows.reward))[:1]:
        raise InputError(
            f"{where(int(row))}: a reward for {name(row)} is {rows.reward[row]:g}. "
            "It must be a finite number."
        )

    def sums(origin: Ints) -> Floats:
        pair = origin.astype(np.int64) * len(actions) + rows.action
        return np.asarray(np.bincount(pair, rows.probability)[pair], np.float64)

    def wrong(totals: Floats) -> Bools:
        return np.asarray((np.abs(totals - 1) > TOLERANCE * 1.001) & (totals != 0))

    totals = sums(rows.state)
    for row in np.flatnonzero(wrong(totals))[:1]:
        advice = "Add the rows that are missing, or correct them."
        if not wrong(sums(rows.next_state)).any():
            advice = "They would with the state and the next state swapped: transpose the table."
        elif abs(totals[row] - 1) < 0.02:
            advice = "If they were rounded, give more digits."
        finding = f"the probabilities for {name(row)} sum to {totals[row]:g}, not 1."
        raise SumError(f"{where(int(row))}: {finding}", totals[row], advice)


def _checked_start(start: Floats, live: Bools, states: Sequence[Label]) -> Floats:
    if start.shape != live.shape or not (start.min() >= 0 and abs(start.sum() - 1) <= TOLERANCE):
        raise InputError(f"The start needs {len(live)} probabilities, which sum to 1.")
    for state in np.flatnonzero((start > 0) & ~live)[:1]:
        raise InputError(f"An episode cannot start in {states[state]!r}, which is terminal.")
    return start
