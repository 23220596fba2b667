"""`predict`: what a policy is worth."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from mcdist.arrays import Bools, Floats, Keys
from mcdist.commands.options import Out, check_alpha, command, settings_of
from mcdist.commands.policies import open_policy
from mcdist.engine.executor import Executor
from mcdist.episodes import importance
from mcdist.episodes.fold import Estimator
from mcdist.episodes.policy import Policy
from mcdist.errors import InputError, check_choice
from mcdist.exact.bellman import Chain
from mcdist.exact.truth import Truth
from mcdist.jobs.prediction import OUTCOMES, Prediction, Predictions
from mcdist.jobs.sampling import Budget, seed_or_random
from mcdist.jobs.task import COMPARING, PREDICTING, Task
from mcdist.jobs.updates import ConstantStep, TemporalDifference
from mcdist.limits import MAX_COUNT, whole
from mcdist.models.catalog import open_model
from mcdist.models.contract import Label
from mcdist.results import Result, Run
from mcdist.stats import moments
from mcdist.stats.estimate import Estimate
from mcdist.stats.index import ABSENT
from mcdist.stats.quantiles import quantiles
from mcdist.values import Values

METHODS = ("first-visit", "every-visit", "td0")
WEIGHTINGS = ("weighted", "ordinary")
_DEFAULT_EPISODES = 1_000_000
_STEPPED_ROUNDS = 2000  # enough for a constant step to carry values back through long episodes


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
    check_choice("--method", method, METHODS)
    check_choice("--weighting", weighting, WEIGHTINGS)
    check_alpha(alpha)
    averages = alpha is None and method != "td0"
    _refuse_clashes(method, averages, behavior, weighting, versus, half_width, max_steps)
    budget, seed = Budget.checked("episodes", episodes, half_width, max_time), seed_or_random(seed)
    round_size = None if round_size is None else whole("--round-size", round_size, most=10**6)
    task = Task(open_model(model, params, bins), gamma, start, max_steps)
    truth = Truth.if_cheap(task)
    target = open_policy(policy, task, truth)
    played = None if behavior is None else open_policy(behavior, task, truth)
    rival = None if versus is None else open_policy(versus, task, truth)
    exact = None if truth is None else _Exact(truth, target, played, rival)

    estimator = Estimator(task.gamma, method == "every-visit", weighting == "ordinary")
    job = plan(task, target, budget, (seed, PREDICTING), estimator, played, rival, round_size)
    if not averages:
        job = _with_steps(job, method, alpha)
    one_start = task.starts.keys if task.starts and len(task.starts.keys) == 1 else None
    if each_action and one_start is None:
        raise InputError("--each-action needs one state to --start in.")
    executor = executor or Executor()
    books = executor.run(job)

    result = report(job, books.ledger, exact)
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


def plan(
    task: Task,
    policy: Policy,
    budget: Budget,
    stream: tuple[int, ...],
    estimator: Estimator,
    behavior: Policy | None = None,
    rival: Policy | None = None,
    round_size: int | None = None,
) -> Prediction:
    """A job, sized from a few episodes, and with a budget if none was given."""
    pilots = [
        task.pilot(each, task.rules, stream[0]) for each in (behavior or policy, rival) if each
    ]
    length = max(float(lengths.mean()) for lengths in pilots)
    if budget.is_open:
        affordable = task.affordable(5e7, 3e5) / length
        most = _DEFAULT_EPISODES if round_size is None else 10_000 * round_size
        most = (
            MAX_COUNT
            if task.space.model.is_wager and not round_size
            else min(most, _DEFAULT_EPISODES)
        )
        budget = Budget(min(max(_rounded(affordable), 10), most))
    return Prediction(
        task, policy, estimator, budget, stream, task.rules, length, round_size, behavior, rival
    )


def report(job: Prediction, ledger: Predictions, exact: "_Exact | None" = None) -> Result:
    space, extra = job.task.space, ledger.extra
    (state_keys, states), (pair_keys, pairs) = ledger.tables()
    columns = {} if exact is None else {"exact": exact.of_states(state_keys)}
    if (late := ledger.late_visits).counts.any() and ledger.truncated == ledger.count:
        rows = late.index.find(state_keys)
        columns["frequency"] = np.where(rows == ABSENT, 0, late.counts[rows]) / late.counts.sum()
        if exact is not None and (shares := exact.chain.stationary()) is not None:
            columns["stationary"] = exact.by_observation(shares, state_keys)
    result = Result(
        command="predict",
        model=space.name,
        estimate=ledger.estimate(),
        states=Values.of(space, state_keys, states, **columns),
        actions=Values.of(space, pair_keys, pairs),
        grid=space.model.grid_layout(),
        curve=ledger.curve or None,
        episodes=ledger.count,
        steps=ledger.steps,
        truncated=ledger.truncated,
        notes=job.task.notes(ledger.truncated),
        warnings=job.task.warnings + ledger.warnings(),
    )
    if exact is not None:
        result.exact, result.exact_difference = exact.value, exact.difference
    if ledger.outcomes.any():
        rates = (moments.of_successes(times, ledger.count) for times in ledger.outcomes.tolist())
        result.outcomes = dict(zip(OUTCOMES, map(Estimate.of, rates), strict=True))
    if ledger.returns and ledger.count > 1:
        squares = float(moments.squared_residuals(ledger.total)[0])
        result.deviation = math.sqrt(squares / (ledger.count - 1))
    if space.model.is_wager and job.task.starts is None:
        result.house_edge = ledger.estimate().times(-100)
    if ledger.returns:
        result.quantiles = quantiles(np.concatenate(ledger.returns))
    if "weighted" in extra:
        result.weights = importance.bins_of(ledger.weights)
        result.ess = float(moments.effective_size(extra["weighted"])[0])
    if "difference" in extra:
        result.versus, result.difference = (Estimate.of(extra[n]) for n in ("rival", "difference"))
    return result


class _Exact:
    """The table's answers. Working them out first also finds a bad policy before the run."""

    def __init__(
        self, truth: Truth, target: Policy, behavior: Policy | None, rival: Policy | None
    ) -> None:
        self._truth = truth
        self.chain: Chain
        self.chain, visited = truth.follow(target)
        self._values = truth.values(self.chain)
        self.value = truth.from_start(self._values)
        self.difference = None if rival is None else self.value - truth.value(rival)
        if behavior is not None:
            keys, legal = truth.table.keys, truth.bellman.legal
            importance.covering(target, behavior, keys[visited], legal[visited])
            visited = truth.follow(behavior)[1]
        self._visited: Bools = visited

    def by_observation(self, amounts: Floats, keys: Keys) -> Floats:
        """The sum over the visited states that look like each key."""
        index = self._truth.observations
        sums = np.bincount(index.find(self._truth.table.keys), np.where(self._visited, amounts, 0))
        rows = index.find(keys)
        return np.where(rows == ABSENT, np.nan, sums[rows])

    def of_states(self, keys: Keys) -> Floats:
        """NaN for an observation that several visited states share."""
        alike = self.by_observation(np.ones(len(self._values)), keys)
        return np.where(alike == 1, self.by_observation(self._values, keys), np.nan)


def _weigh_actions(job: Prediction, keys: Keys, executor: Executor, result: Result) -> None:
    """Give each legal action at the start a run of its own, with the same budget."""
    task, space, found = job.task, job.task.space, dict[Label, Estimate]()
    budget = job.budget if job.budget.seconds else Budget(result.episodes)
    for action in np.flatnonzero(space.legal_at(keys)[0]).tolist():
        label, stream = space.action_labels[action], (job.stream[0], COMPARING, action)
        trial = plan(task, job.policy, budget, stream, Estimator(task.gamma))
        trial.activity, trial.first_action = f"Trying {label}", action
        result.run.include(books := executor.run(trial))
        found[label] = books.ledger.estimate()
    result.first_actions = {str(label): each for label, each in found.items()}
    if result.actions is not None:
        (state,) = space.model.state_labels(keys)
        result.actions = result.actions.updated({(state, a): each for a, each in found.items()})


def _with_steps(job: Prediction, method: str, alpha: float | None) -> Prediction:
    if alpha is not None and job.round_size is None:
        spread_out = (job.budget.count or math.inf) / _STEPPED_ROUNDS
        job.round_size = math.ceil(min(spread_out, job.task.batch_steps / job.length))
    if method == "td0":  # a step needs only the next one, and not the rest of the return
        job.rules = job.rules._replace(window=job.rules.horizon - job.rules.may_cut)
    fields = {each.name: getattr(job, each.name) for each in dataclasses.fields(job)}
    return (TemporalDifference if method == "td0" else ConstantStep)(**fields, alpha=alpha)


def _rounded(count: float) -> int:
    """To one significant digit."""
    return int(float(f"{count:.0e}"))


def _refuse_clashes(
    method: str,
    averages: bool,
    behavior: Any,
    weighting: str,
    versus: Any,
    half_width: float | None,
    max_steps: int | None,
) -> None:
    clashes = {
        "TD(0) and --alpha give no interval, so --half-width could never be reached.": (
            half_width is not None and not averages
        ),
        "TD(0) values whole episodes, so it cannot go with --max-steps.": (
            method == "td0" and max_steps is not None
        ),
        "--behavior weights whole returns, so use first-visit or every-visit with it.": (
            method == "td0" and behavior is not None
        ),
        "--versus compares two policies' own episodes: leave out --behavior, --alpha and td0.": (
            versus is not None and (behavior is not None or not averages)
        ),
        "--weighting is for episodes from another policy: add a --behavior.": (
            weighting == "ordinary" and behavior is None
        ),
    }
    for message, clashing in clashes.items():
        if clashing:
            raise InputError(message)
