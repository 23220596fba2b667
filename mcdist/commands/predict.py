"""`predict`: what a policy is worth."""

import pkgutil
from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from mcdist.arrays import Keys
from mcdist.choices import PREDICTION_METHODS, Weighting
from mcdist.commands.options import Out, check_alpha, command, settings_of
from mcdist.commands.policies import open_policy
from mcdist.commands.predicted import predicted
from mcdist.engine.executor import Executor
from mcdist.episodes.fold import Estimator
from mcdist.errors import InputError, check_choice
from mcdist.exact.answers import Answers
from mcdist.exact.truth import Truth
from mcdist.jobs.constant_step import ConstantStep
from mcdist.jobs.prediction import Prediction
from mcdist.jobs.sampling import Budget, seed_or_random
from mcdist.jobs.task import COMPARING, PREDICTING, Task
from mcdist.limits import whole
from mcdist.models.catalog import open_model
from mcdist.models.contract import Label
from mcdist.results import Result, Run
from mcdist.stats.estimate import Estimate


@command
def predict(
    model: Any,
    policy: Any = None,
    *,
    method: str = "first-visit",
    behavior: Any = None,
    weighting: str = "weighted",
    versus: Any = None,
    each_action: bool = False,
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
    """Estimate a policy's expected return from the start, and its V and Q.

    The arguments are the options of `mcdist predict`, with `params` for `--set`.
    """
    check_choice("--method", method, list(PREDICTION_METHODS))
    check_choice("--weighting", weighting, get_args(Weighting))
    check_alpha(alpha)
    kind: type[Prediction] = pkgutil.resolve_name(PREDICTION_METHODS[method])
    kind = ConstantStep if kind.averages and alpha is not None else kind
    _refuse_clashes(method, kind, behavior, weighting, versus, half_width, max_steps)
    budget, seed = Budget.checked("episodes", episodes, half_width, max_time), seed_or_random(seed)
    round_size = None if round_size is None else whole("--round-size", round_size, most=10**6)
    task = Task(open_model(model, params, bins), gamma, start, max_steps)
    truth = Truth.if_cheap(task)
    target = open_policy(policy, task, truth)
    played = None if behavior is None else open_policy(behavior, task, truth)
    rival = None if versus is None else open_policy(versus, task, truth)
    exact = None if truth is None else Answers(truth, target, played, rival)

    estimator = Estimator(task.gamma, method == "every-visit", weighting == "ordinary")
    more = {"behavior": played, "rival": rival, "round_size": round_size, "alpha": alpha}
    job = kind.planned(task, target, budget, (seed, PREDICTING), estimator, **more)
    one_start = task.starts.keys if task.starts and len(task.starts.keys) == 1 else None
    if each_action and one_start is None:
        raise InputError("--each-action needs one state to --start in.")
    executor = executor or Executor()
    books = executor.run(job)

    result = predicted(job, books.ledger, exact)
    result.run, result.seed, result.method = Run().include(books), seed, method
    if one_start is not None and (each_action or task.space.model.is_wager):
        _weigh_actions(job, one_start, executor, result)
    result.settings = settings_of(
        task,
        params,
        policy=target.name,
        behavior=played and played.name,
        weighting=played and weighting,
        versus=rival and rival.name,
        alpha=alpha,
        round_size=job.round_size,
        half_width=half_width,
        bins=bins,
    )
    return result


def _weigh_actions(job: Prediction, keys: Keys, executor: Executor, result: Result) -> None:
    """Give each legal action at the start a run of its own, with the same budget."""
    task, space, found = job.task, job.task.space, dict[Label, Estimate]()
    budget = job.budget if job.budget.seconds else Budget(result.episodes)
    for action in np.flatnonzero(space.legal_at(keys)[0]).tolist():
        label, stream = space.action_labels[action], (job.stream[0], COMPARING, action)
        trial = Prediction.planned(task, job.policy, budget, stream)
        trial.activity, trial.first_action = f"Trying {label}", action
        result.run.include(books := executor.run(trial))
        found[label] = books.ledger.estimate()
    result.first_actions = {str(label): each for label, each in found.items()}
    if result.actions is not None:
        (state,) = space.model.state_labels(keys)
        result.actions = result.actions.updated({(state, a): each for a, each in found.items()})


def _refuse_clashes(
    method: str,
    kind: type[Prediction],
    behavior: Any,
    weighting: str,
    versus: Any,
    half_width: float | None,
    max_steps: int | None,
) -> None:
    clashes = {
        "TD(0) and --alpha give no interval, so --half-width could never be reached.": (
            half_width is not None and not kind.averages
        ),
        f"--method {method} values whole episodes, so it cannot go with --max-steps.": (
            max_steps is not None and not kind.whole_returns
        ),
        "--behavior weights whole returns, so use first-visit or every-visit with it.": (
            behavior is not None and not kind.whole_returns
        ),
        "--versus compares two policies' own episodes: leave out --behavior, --alpha and td0.": (
            versus is not None and (behavior is not None or not kind.averages)
        ),
        "--weighting is for episodes from another policy: add a --behavior.": (
            weighting == "ordinary" and behavior is None
        ),
    }
    for message, clashing in clashes.items():
        if clashing:
            raise InputError(message)
