"""Reads `env.P`, and believes it only after watching the environment behave as it says."""

import random
from collections import Counter, defaultdict
from typing import Any

import gymnasium
import numpy as np

from mcdist.errors import InputError
from mcdist.models.table import Rows, Table
from mcdist.stats.agreement import agrees

_EPISODE = 100  # steps before the probe resets, so that it also sees many starts
_RESETS = 300
_RESET = "reset"

Chances = dict[Any, dict[Any, float]]  # by pair, or _RESET: the chance of each outcome


def tabulate(env: Any) -> Table | str:
    """The environment as a table, or the reason why not."""
    if isinstance(env, gymnasium.Wrapper):
        return f"it has the wrapper {type(env).__name__}"
    space = env.observation_space
    if not hasattr(env, "P") or not isinstance(space, gymnasium.spaces.Discrete):
        return "it has no transition table env.P"
    if getattr(env, "fickle_passenger", False):
        return "env.P leaves out the fickle passenger"
    states, actions = range(int(space.n)), range(int(env.action_space.n))
    try:
        listed = [(s, a, *outcome) for s in states for a in actions for outcome in env.P[s][a]]
        state, action, chance, after, reward, done = map(np.array, zip(*listed, strict=True))
        first = np.arange(space.n) == env.reset(seed=0)[0]
        start = np.array(getattr(env, "initial_state_distrib", first), np.float64)
        rows = Rows(state, action, after, 1.0 * chance, 1.0 * reward, done.astype(np.bool_))
        table = Table(rows, states, actions, start)
    except (InputError, LookupError, TypeError, ValueError):
        return "env.P is not a whole transition table"

    chances: Chances = defaultdict(lambda: defaultdict(float))
    chances[_RESET] = {s: p for s, p in enumerate(start) if p > 0}
    for s, a, p, *outcome in listed:
        if p > 0:
            chances[s, a][_outcome(*outcome)] += p
    # Gymnasium's own environments step by reading P. Anyone else's get a longer look.
    steps = 3000 if env.step.__module__.startswith("gymnasium.") else 30_000
    return table if agrees(chances, _watch(env, steps)) else "env.P disagrees with step()"


def _outcome(after: Any, reward: Any, done: Any) -> tuple[int, float, bool]:
    return int(after), float(reward), bool(done)


def _watch(env: Any, steps: int) -> dict[Any, Counter[Any]]:
    """What the environment did, taking the least tried action each time so as to get around."""
    seen: dict[Any, Counter[Any]] = defaultdict(Counter)
    dice, tries = random.Random(0), Counter[Any]()
    env.reset(seed=0)
    seen[_RESET].update(int(env.reset()[0]) for _ in range(_RESETS))
    state, done = 0, True
    for step in range(steps):
        if done or step % _EPISODE == 0:
            state = int(env.reset()[0])
        action = min(range(env.action_space.n), key=lambda a: tries[state, a] + dice.random())
        after, reward, ended, cut, _ = env.step(action)
        tries[state, action] += 1
        seen[state, action][None if cut else _outcome(after, reward, ended)] += 1
        state, done = int(after), ended or cut
    return seen
