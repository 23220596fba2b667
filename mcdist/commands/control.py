"""`control`: learn a policy, then score it on fresh episodes."""

import math
from collections.abc import Mapping
from typing import Any, cast, get_args

import numpy as np

from mcdist.choices import Averaging, ControlMethod
from mcdist.commands.options import Out, check_alpha, command, read_range, settings_of
from mcdist.commands.scoring import Scorer
from mcdist.engine.executor import Executor
from mcdist.episodes.player import Rules
from mcdist.episodes.policy import Policy
from mcdist.errors import InputError, check_choice
from mcdist.exact.truth import Truth
from mcdist.jobs.control import Control
from mcdist.jobs.sampling import Budget, seed_or_random
from mcdist.jobs.task import Task
from mcdist.limits import whole
from mcdist.models.catalog import open_model
from mcdist.results import Result, Run

_EPSILON = (0.2, 0.005)
_FEW_PAIRS, _USUAL_PAIRS = 60, 4000
_SCORING = 0.15  # the share of --max-time that is kept for scoring


@command
def control(
    model: Any,
    *,
    method: str | None = None,
    epsilon: float | str | tuple[float, float] | None = None,
    averaging: str = "recent",
    alpha: float | None = None,
    round_size: int | None = None,
    gamma: float | None = None,
    start: Any = None,
    max_steps: int | None = None,
    params: Mapping[str, Any] | None = None,
    bins: str | None = None,
    episodes: float | None = None,
    half_width: float | None = None,
    max_time: float | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
    out: Out = None,
) -> Result:
    """Learn a policy from sampled episodes alone, then estimate its value on fresh ones.

    The arguments are the options of `mcdist control`, with `params` for `--set`. `episodes` is the
    budget for learning, and `half_width` governs the scoring.
    """
    check_choice("--averaging", averaging, get_args(Averaging))
    check_alpha(alpha)
    given, seed = Budget.checked("episodes", episodes, half_width, max_time), seed_or_random(seed)
    round_size = None if round_size is None else whole("--round-size", round_size)
    task = Task(open_model(model, params, bins), gamma, start, max_steps)
    method, epsilons = _method(task, method, epsilon)
    truth = Truth.if_cheap(task)
    optimal = None if truth is None or max_steps else truth.from_start(truth.optimum[1])

    trial = Rules(min(task.rules.horizon, task.affordable(10_000, 2000)), 1, may_cut=True)
    lengths = task.pilot(Policy(task.space, "random"), trial, seed)
    budget = Budget(given.count, seconds=max_time and max_time * (1 - _SCORING))
    steps = _default_steps(task) if budget.is_open else None
    if budget.is_open and round_size is not None:
        budget = Budget(10_000 * round_size)
    plain = averaging == "plain"
    job = Control(task, method, budget, steps, seed, epsilons, lengths, alpha, plain, round_size)
    executor = executor or Executor()
    books = executor.run(job)
    rounds = books.ledger

    run, scoring = Run().include(books), Budget(None, half_width, max_time and max_time * _SCORING)
    result = Scorer(job, rounds, executor, run).result(scoring, truth)
    result.command, result.method, result.optimal = "control", method, optimal
    result.episodes, result.steps, result.curve = rounds.episodes, rounds.steps, rounds.curve
    result.truncated, result.seed, result.run = rounds.truncated, seed, run
    if task.gamma == 1 and max_steps is None and rounds.truncated == rounds.episodes:
        result.warnings.append(
            f"No episode ended within the {rounds.rules().horizon:,} steps that learning allowed, "
            "so the policy knows nothing of later rewards. Use a --gamma below 1, or --max-steps."
        )
    result.settings = settings_of(
        task,
        params,
        epsilon=None if method == "exploring-starts" else list(epsilons),
        averaging=None if alpha else averaging,
        alpha=alpha,
        round_size=round_size,
        half_width=half_width,
        bins=bins,
    )
    return result


def _default_steps(task: Task) -> int:
    """Enough for the classic tasks, less for a toy, and up to five times more for a large table."""
    listed = task.space.listed
    pairs = _USUAL_PAIRS if listed is None else len(listed) * task.space.actions
    share = min(pairs / _FEW_PAIRS, max(pairs / _USUAL_PAIRS, 1), 5)
    return math.ceil(task.affordable(4e8, 1e6) * share)


def _method(
    task: Task, method: str | None, epsilon: Any
) -> tuple[ControlMethod, tuple[float, float]]:
    fixed_start = task.space.model.why_fixed_start()
    if method is None:
        method = "epsilon-greedy" if fixed_start or epsilon is not None else "exploring-starts"
    check_choice("--method", method, get_args(ControlMethod))
    if method != "exploring-starts":
        if isinstance(epsilon, str):
            epsilon = read_range("--epsilon", epsilon)
        first, last = np.broadcast_to(_EPSILON if epsilon is None else epsilon, 2).tolist()
        if not (0 <= first <= 1 and 0 <= last <= 1):
            raise InputError(f"--epsilon must be from 0 to 1, not {first:g}:{last:g}.")
        return cast(ControlMethod, method), (float(first), float(last))
    if fixed_start:
        raise InputError(
            f"Exploring starts cannot be used with {task.space.name}: {fixed_start}. "
            "Use --method epsilon-greedy."
        )
    if epsilon is not None:
        raise InputError("Exploring starts take no --epsilon: they explore by their first step.")
    return "exploring-starts", (0.0, 0.0)
