"""`solve`: the exact answer, from the Bellman equations."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mcdist.commands.options import Out, command, settings_of
from mcdist.commands.policies import open_policy
from mcdist.errors import InputError
from mcdist.exact.truth import Truth
from mcdist.jobs.task import Task
from mcdist.models.catalog import open_model
from mcdist.results import Result
from mcdist.stats.estimate import Estimates
from mcdist.values import Values


@command
def solve(
    model: Any,
    policy: Any = None,
    *,
    gamma: float | None = None,
    start: Any = None,
    max_steps: int | None = None,
    params: Mapping[str, Any] | None = None,
    bins: str | None = None,
    out: Out = None,
) -> Result:
    """The optimal policy and its values or, given a policy, that policy's values."""
    task = Task(open_model(model, params, bins), gamma, start, max_steps)
    truth, space = Truth.required(task), task.space
    if policy is None and max_steps is not None and space.actions > 1:
        raise InputError(
            "With --max-steps the best action depends on the steps that are left, so there is no "
            "one optimal policy. Give a --policy to value, such as optimal."
        )
    optimizing = policy is None and space.actions > 1
    followed = truth.optimal_policy() if optimizing else open_policy(policy, task, truth)
    chain, _ = truth.follow(followed)
    values = truth.values(chain)
    result = Result(
        command="solve",
        model=space.name,
        settings=settings_of(task, params, policy=followed.name),
        exact=truth.from_start(values),
        grid=space.model.grid_layout(),
        notes=task.notes(0),
    )
    if optimizing and not np.isclose(best := truth.from_start(truth.optimum[1]), result.exact or 0):
        result.warnings.append(
            "States that look alike call for different actions, so this policy may not be the "
            f"best. One that saw the whole state would be worth {best:.6g}."
        )

    keys, states = truth.observations.keys, truth.standing_for
    chances = followed.chances(keys, truth.bellman.legal[states], strict=False)
    # A policy that stops short of some states has no value in those that lead to them.
    legal = truth.bellman.legal
    answered = (followed.chances(truth.table.keys, legal, strict=False) * legal).sum(axis=1)
    values[chain.leading_to(~np.isclose(answered, 1))] = np.nan
    nothing = np.zeros(len(keys))
    columns = {"action": chances.argmax(axis=1)} if (chances.max(axis=1) == 1).all() else {}
    result.states = Values.of(space, keys, Estimates.bare(values[states], nothing), **columns)
    if max_steps is None:
        q = truth.bellman.action_values(values, task.gamma)[states]
        state, action = np.nonzero(np.isfinite(q))
        pairs = np.column_stack([keys[state], action])
        result.actions = Values.of(space, pairs, Estimates.bare(q[state, action], nothing[state]))
    if columns:
        result.policy = result.states.policy()
        result.chart = space.model.policy_chart(result.policy, set()) if optimizing else None
    return result
