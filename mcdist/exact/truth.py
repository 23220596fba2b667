"""A task's exact answers, which stand beside the estimates. No learner sees them."""

import functools
from typing import TYPE_CHECKING

import numpy as np

from mcdist.arrays import Bools, Floats, Ints
from mcdist.compiled.stream import Stream, generator
from mcdist.episodes.policy import Policy
from mcdist.errors import ENDLESS_ADVICE, EndlessError, InputError
from mcdist.exact.bellman import Bellman, Chain
from mcdist.exact.transitions import Transitions
from mcdist.stats.index import ABSENT, Index

if TYPE_CHECKING:
    from mcdist.jobs.task import Task

LARGEST_UNASKED = 200_000
"""States. Beyond this, solving may cost more than the sampling, so only `solve` does it."""


class Truth:
    def __init__(self, task: "Task", table: Transitions) -> None:
        self.task, self.table, self.bellman = task, table, Bellman(table)
        self.observations = Index(task.space.width)
        self._observation_of = self.observations.add(table.keys)

    @classmethod
    def if_cheap(cls, task: "Task") -> "Truth | None":
        table = task.space.table
        return None if table is None or table.states > LARGEST_UNASKED else cls(task, table)

    @classmethod
    def required(cls, task: "Task") -> "Truth":
        if task.space.table is None:
            raise InputError(
                f"{task.space.name} has no exact transition table, so it cannot be solved and has "
                "no known optimal policy. Use control to learn one, and predict to value one."
            )
        return cls(task, task.space.table)

    @functools.cached_property
    def standing_for(self) -> Ints:
        """For each observation, the state that answers for it. Where several states look alike,
        that is the one in which `--start` would put an episode."""
        model, states = self.task.space.model, np.arange(self.table.states)
        standing = np.zeros(len(self.observations), np.int64)
        standing[self._observation_of[::-1]] = states[::-1]
        if model.why_fixed_start() is None:
            for row in np.flatnonzero(np.bincount(self._observation_of) > 1):
                observation = self.task.space.observation(self.observations.keys[row])
                state = model.start_at(observation, Stream(generator(0)))
                standing[row] = self.table.numbers.get(state, standing[row])
        return standing

    @functools.cached_property
    def start(self) -> Floats:
        if self.task.starts is None:
            return self.table.start
        rows = self.observations.find(self.task.starts.keys)
        if (rows == ABSENT).any():
            raise InputError("Cannot start there: no episode ever reaches that state.")
        states, chances = self.standing_for[rows], self.task.starts.chances
        return np.asarray(np.bincount(states, chances, self.table.states), np.float64)

    def follow(self, policy: Policy) -> tuple[Chain, Bools]:
        """The policy's chain and the states that it reaches, in all of which it must be valid."""
        keys, legal = self.table.keys, self.bellman.legal
        chain = self.bellman.chain(policy.chances(keys, legal, strict=False) * legal)
        reached = chain.reachable(self.start)
        policy.chances(keys[reached], legal[reached])
        if self.task.gamma == 1 and self.task.max_steps is None:
            for state in np.flatnonzero(chain.trapped() & reached)[:1]:
                raise EndlessError(
                    f"The policy {policy.name} never ends once it is in the state "
                    f"{self.task.space.state_text(keys[state])!r}, so at gamma 1 it has no value. "
                    + ENDLESS_ADVICE
                )
        return chain, reached

    def values(self, chain: Chain) -> Floats:
        if self.task.max_steps is None:
            return chain.values(self.task.gamma)
        return chain.values_within(self.task.max_steps, self.task.gamma)

    def from_start(self, values: Floats) -> float:
        return float((self.start * np.where(self.start > 0, values, 0)).sum())

    def value(self, policy: Policy) -> float:
        return self.from_start(self.values(self.follow(policy)[0]))

    @functools.cached_property
    def optimum(self) -> tuple[Ints, Floats]:
        """The best action and its value in each state, with no limit on the steps."""
        actions, values = self.bellman.optimum(self.task.gamma, self.task.space.model.minimize)
        if np.isnan(self.from_start(values)):
            raise EndlessError(
                f"No policy is sure to end in {self.task.space.name}, so at gamma 1 there is no "
                "optimum. Use a --gamma below 1."
            )
        return actions, values

    def optimal_policy(self) -> Policy:
        actions = self.optimum[0][self.standing_for]
        return Policy(self.task.space, "optimal", None).choosing(self.observations.keys, actions)
