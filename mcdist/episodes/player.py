"""Plays batches of episodes: owns the tape, calls the loop, and explains why it stopped."""

import ctypes
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

from mcdist.arrays import Bools, Floats, Ints, Keys
from mcdist.compiled.kernel import interpreted, kernel
from mcdist.compiled.runner import UNCOMPILED, Runner
from mcdist.compiled.stream import generator
from mcdist.episodes import play as loop
from mcdist.episodes.play import Openings, Outcome, Tape
from mcdist.episodes.policy import ANY, Policy
from mcdist.errors import ENDLESS_ADVICE, EndlessError, McdistError, RunError
from mcdist.models.space import Space
from mcdist.stats.index import ABSENT
from mcdist.usercode import blamed

_MODEL, _POLICY, _SEEDS = range(3)  # the streams of a batch
_NONE = np.zeros(0, np.int64)


class Rules(NamedTuple):
    """When an episode is cut, and which of its steps count as visits."""

    horizon: int  # the most steps in an episode
    window: int  # visits after this many steps have too little left of their return
    may_cut: bool  # if not, an episode that reaches the horizon is an error


class Episodes(NamedTuple):
    """A batch's trajectories, end to end. States and pairs have numbers of the batch's own."""

    size: int
    truncated: int
    keys: Keys  # [states, width]
    legal: Bools  # [states, actions]
    pair_state: Ints  # [pairs]
    pair_action: Ints  # [pairs]
    pair: Ints  # [steps]
    reward: Floats  # [steps]
    last: Bools  # [steps] whether the episode ended or was cut here
    counted: Bools  # [steps] whether this is a visit whose return is whole

    @property
    def pair_keys(self) -> Keys:
        """[pairs, width + 1]: the observation, then the action."""
        return np.column_stack([self.keys.take(self.pair_state, axis=0), self.pair_action])

    @property
    def lengths(self) -> Ints:
        return np.diff(np.flatnonzero(self.last), prepend=-1)

    def trace(self) -> bytes:
        """Equal for equal episodes."""
        return self.pair_keys.tobytes() + self.pair.tobytes() + self.reward.tobytes()

    def where(self, step: int, space: Space) -> str:
        *key, action = self.pair_keys[self.pair[step]]
        return (
            f"for the action {str(space.action_labels[action])!r} "
            f"in the state {space.state_text(key)!r}"
        )


class Player:
    """Plays one model. The episodes that it returns last until it plays again."""

    def __init__(self, space: Space, compiled: bool = True) -> None:
        self.space, compiled = space, compiled and space.model.compiled
        self._runner = Runner(space.model, loop.MODEL_METHODS, compiled, space.name, UNCOMPILED)
        self._tape = _blank_tape(1 << 16, 0, space.actions)
        self._written: Ints | slice = _NONE  # the rows to wipe before the tape is used again
        self._rows: _Rows | None = None
        self._asker = _Asker()

    def __reduce__(self) -> tuple[Any, ...]:
        return Player, (self.space, self._runner.compiled)

    def play(
        self,
        policy: Policy,
        rules: Rules,
        episodes: int,
        stream: tuple[int, ...],
        first_rows: Ints = _NONE,
        first_actions: Ints | None = None,
        paired: bool = False,
    ) -> Episodes:
        """`stream` is the seed and the path under it. With `paired`, each episode has streams of
        its own, so that another policy can meet the same luck."""
        if first_actions is None:
            first_actions = np.full(len(first_rows), ANY)
        seeds = generator(*stream, _SEEDS).bit_generator.random_raw(6 * episodes * paired)
        openings = Openings(episodes, first_rows, first_actions, seeds)
        while True:  # a batch that outgrows its room is played again, to the same effect
            outcome = self._attempt(policy, rules, openings, stream)
            if outcome.status == loop.INDEX_FULL:
                policy.grow()
            elif outcome.status == loop.TAPE_FULL:
                self._tape = _blank_tape(
                    8 * outcome.steps, policy.index.capacity, self._tape.actions
                )
            else:
                break
        played = self._read(policy, episodes, rules.window, outcome)
        if outcome.status != loop.FINISHED:
            raise self._explain(policy, rules, outcome, played)
        if not np.isfinite(played.reward).all():
            step = played.where(int(np.argmin(np.isfinite(played.reward))), self.space)
            raise RunError(
                f"{self.space.name}, with seed {stream[0]}, gave a reward that is not a finite "
                f"number {step}. Look in step() for a log of zero or an overflow."
            )
        return played

    def _attempt(
        self, policy: Policy, rules: Rules, openings: Openings, stream: tuple[int, ...]
    ) -> Outcome:
        if len(self._tape.state_at) < policy.index.capacity:
            self._tape = _blank_tape(
                len(self._tape.pair), policy.index.capacity, self._tape.actions
            )
        self._asker.policy = policy

        def run(way: Callable[..., Any], model: Any, index: Any, ask: Any) -> Outcome:
            tape = self._tape
            tape.state_at[self._written] = ABSENT
            tape.pair_at.reshape(-1, tape.actions)[self._written] = loop.UNPLAYED
            self._written = slice(None)
            plan = policy.choices(), ask, rules.horizon, rules.may_cut, openings
            sources = generator(*stream, _MODEL), generator(*stream, _POLICY)
            outcome = Outcome(*way(model, index, *plan, tape, *sources))
            self._written = tape.state_row[: outcome.states]
            return outcome

        def uncompiled(model: Any) -> Outcome:
            if self._rows is None or self._rows.policy is not policy:
                self._rows = _Rows(policy)
            return run(interpreted(loop.play), model, self._rows, self._asker.ask)

        def compiled(bound: Any) -> Outcome:
            return run(loop.play, bound, policy.index.table, self._asker.from_kernel)

        with blamed(f"{self.space.name}, with seed {stream[0]},"):
            return self._runner.run(compiled, uncompiled)

    def _read(self, policy: Policy, count: int, window: int, outcome: Outcome) -> Episodes:
        tape, steps = self._tape, outcome.steps
        rows = tape.state_row[: outcome.states]
        return Episodes(
            size=count,
            truncated=outcome.truncated,
            keys=policy.index.keys.take(rows, axis=0),
            legal=tape.pair_at.reshape(-1, tape.actions).take(rows, axis=0) != loop.ILLEGAL,
            pair_state=tape.pair_state[: outcome.pairs],
            pair_action=tape.pair_action[: outcome.pairs],
            pair=tape.pair[:steps],
            reward=tape.reward[:steps],
            last=tape.last[:steps],
            counted=_within(window, tape.last[:steps]),
        )

    def _explain(
        self, policy: Policy, rules: Rules, outcome: Outcome, played: Episodes
    ) -> BaseException:
        space, key = self.space, policy.index.keys[outcome.row]
        match outcome.status:
            case loop.UNANSWERED:
                return self._asker.error
            case loop.ILLEGAL_ACTION:
                return policy.illegal(key, outcome.action)
            case loop.NO_ACTION:
                return space.stuck(key)
        return EndlessError(
            f"An episode of the policy {policy.name} had not ended after {rules.horizon:,} steps, "
            f"the last of them {played.where(-1, space)}. {ENDLESS_ADVICE}"
        )


class _Asker:
    """Lets the loop ask a policy about a new state, even from machine code."""

    _SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_int64)

    def __init__(self) -> None:
        self.policy: Policy
        self.error: BaseException = McdistError()
        self.from_kernel = self._SIGNATURE(self.ask)
        vars(self.from_kernel)["_numba_type_"] = numba.typeof(self.from_kernel)  # slow, so once

    def ask(self, row: int) -> bool:
        try:
            self.policy.decide(row)
        except BaseException as error:  # none can pass through machine code
            self.error = error
            return False
        return True


class _Rows(dict[Any, int]):
    """A policy's index for the uncompiled loop, where a dict is the fastest table."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def __missing__(self, observation: Any) -> int:
        space, index = self.policy.space, self.policy.index
        key = space.key(observation)
        if len(key) != space.width:
            raise space.uneven(key)
        if len(index) == index.capacity:
            return ABSENT
        self[observation] = int(index.add(np.array([key]))[0])
        return self[observation]

    def observation(self, row: int) -> Any:
        return self.policy.space.observation(self.policy.index.keys[row])


def _within(window: int, last: Bools) -> Bools:
    """Which steps are among the first `window` of their episode."""
    counted = np.ones(len(last), np.bool_)
    # If an episode ends in every block of half a window, none is longer than the window.
    block = max(window // 2, 1)
    blocks = last[: len(last) // block * block].reshape(-1, block)
    if window < len(last) and (block < 32 or not blocks.any(axis=1).all()):
        _mark_late(window, np.flatnonzero(last), counted)
    return counted


@kernel
def _mark_late(window: int, ends: Ints, counted: Bools) -> None:
    start = 0
    for end in ends:
        for step in range(start + window, end + 1):
            counted[step] = False
        start = end + 1


def _blank_tape(steps: int, states: int, actions: int) -> Tape:
    """Memory that is never written is never paged in, so room is cheap."""
    return Tape(
        pair=np.empty(steps, np.uint32),
        reward=np.empty(steps, np.float64),
        last=np.empty(steps, np.bool_),
        state_at=np.full(states, ABSENT, np.int32),
        state_row=np.empty(states, np.uint32),
        pair_at=np.full(states * actions, loop.UNPLAYED, np.int32),
        pair_state=np.empty(states * actions, np.uint32),
        pair_action=np.empty(states * actions, np.uint32),
        actions=actions,
    )
