"""`control`: learn a policy, then score it on fresh episodes."""

import math
from collections.abc import Mapping
from typing import Any, cast, get_args

import numpy as np

from mcdist.arrays import Ints
from mcdist.commands.options import check_alpha, check_choice, settings_of, timed
from mcdist.commands.predict import plan, report
from mcdist.engine.executor import Executor
from mcdist.episodes.fold import Estimator
from mcdist.episodes.player import Rules
from mcdist.episodes.policy import ANY, OTHERS, Policy
from mcdist.errors import EndlessError, InputError
from mcdist.exact.truth import Truth
from mcdist.jobs.control import Control, Method, Rounds
from mcdist.jobs.prediction import Prediction, Predictions
from mcdist.jobs.sampling import Budget, seed_or_random, whole
from mcdist.jobs.task import CHOOSING, PREDICTING, Task
from mcdist.models.catalog import open_model
from mcdist.results import Result, Run, Values
from mcdist.stats import moments
from mcdist.stats.estimate import Estimates
from mcdist.stats.index import ABSENT, Index

METHODS = get_args(Method)
AVERAGINGS = ("recent", "plain")
_EPSILON = (1.0, 0.02)
_SCORING_TIME = 0.15  # the share of --max-time that is kept for scoring
_CLEARLY = 3.0  # standard errors by which an earlier policy must beat a later one


@timed
def control(
    model: Any,
    *,
    method: str | None = None,
    epsilon: float | tuple[float, float] | None = None,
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
) -> Result:
    """Learn a policy from sampled episodes alone, then estimate its value on fresh ones.

    The arguments are the options of `mcdist control`, with `params` for `--set`. `episodes` is the
    budget for learning, and `half_width` governs the scoring.
    """
    check_choice("--averaging", averaging, AVERAGINGS)
    check_alpha(alpha)
    given, seed = Budget.checked("episodes", episodes, half_width, max_time), seed_or_random(seed)
    round_size = None if round_size is None else whole("--round-size", round_size)
    task = Task(open_model(model, params, bins), gamma, start, max_steps)
    method, epsilons = _method(task, method, epsilon)
    truth = Truth.if_cheap(task)
    optimal = None if truth is None or max_steps else truth.from_start(truth.optimum[1])

    trial = Rules(min(task.rules.horizon, task.affordable(10_000, 2000)), 1, may_cut=True)
    lengths = task.pilot(Policy(task.space, "random"), trial, seed)
    budget = Budget(given.count, seconds=max_time and max_time * (1 - _SCORING_TIME))
    steps = task.affordable(4e8, 1e6) if budget.is_open else None
    if budget.is_open and round_size is not None:
        budget = Budget(10_000 * round_size)
    plain = averaging == "plain"
    job = Control(task, method, budget, steps, seed, epsilons, lengths, alpha, plain, round_size)
    executor = executor or Executor()
    books = executor.run(job)
    run, rounds = Run().include(books), books.ledger

    greedy = _most_reliable(job, rounds, executor, run)
    scoring = Budget(None, half_width, max_time and max_time * _SCORING_TIME)
    result = _score(job, rounds, greedy, scoring, truth, executor, run)
    result.command, result.method, result.optimal = "control", method, optimal
    result.episodes, result.steps, result.truncated = (
        rounds.episodes,
        rounds.steps,
        rounds.truncated,
    )
    result.seed, result.run = seed, run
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


def _method(task: Task, method: str | None, epsilon: Any) -> tuple[Method, tuple[float, float]]:
    fixed_start = task.space.model.why_fixed_start()
    if method is None:
        method = "epsilon-greedy" if fixed_start or epsilon is not None else "exploring-starts"
    check_choice("--method", method, METHODS)
    if method != "exploring-starts":
        first, last = np.broadcast_to(_EPSILON if epsilon is None else epsilon, 2).tolist()
        if not (0 <= first <= 1 and 0 <= last <= 1):
            raise InputError(f"--epsilon must be from 0 to 1, not {first:g}:{last:g}.")
        return cast(Method, method), (float(first), float(last))
    if fixed_start:
        raise InputError(
            f"Exploring starts cannot be used with {task.space.name}: {fixed_start}. "
            "Use --method epsilon-greedy."
        )
    if epsilon is not None:
        raise InputError("Exploring starts take no --epsilon: they explore by their first step.")
    return "exploring-starts", (0.0, 0.0)


def _policy(task: Task, rounds: Rounds, greedy: Ints) -> Policy:
    keys = rounds.q.index.keys[: len(greedy)]
    return Policy(task.space, "that was learned", ANY).choosing(keys, greedy)


def _most_reliable(job: Control, rounds: Rounds, executor: Executor, run: Run) -> Ints:
    """The last greedy policy, unless one of those just before it is clearly better.

    Where a wasted move costs little, it ties with the best one, and noise may choose it. The policy
    then loops until the next round notices, which after the last round none does.
    """
    task, candidates = (
        job.task,
        list(dict.fromkeys(each.tobytes() for each in reversed(rounds.candidates))),
    )
    if not rounds.loops or len(candidates) == 1 or task.space.actions == 1:
        return rounds.q.greedy
    rules, sign = rounds.rules()._replace(window=1), -1 if task.space.model.minimize else 1
    best, best_score = rounds.q.greedy, None
    for number, candidate in enumerate(np.frombuffer(each, np.int32) for each in candidates):
        policy, stream = _policy(task, rounds, candidate), (job.seed, CHOOSING, number)
        length = float(task.pilot(policy, rules, job.seed).mean())
        budget = Budget(math.ceil(rounds.steps / 200 / length))
        trial = Prediction(task, policy, Estimator(task.gamma), budget, stream, rules, length)
        trial.activity = "Choosing"
        books = executor.run(trial)
        run.include(books)
        total = books.ledger.total
        value = sign * float(moments.mean(total)[0])
        variance = float(moments.squared_residuals(total)[0]) / books.ledger.count**2
        if best_score is None or value - best_score[0] > _CLEARLY * math.sqrt(
            variance + best_score[1]
        ):
            best, best_score = candidate, (value, variance)
    return np.append(best, rounds.q.greedy[len(best) :])


def _score(
    job: Control,
    rounds: Rounds,
    greedy: Ints,
    budget: Budget,
    truth: Truth | None,
    executor: Executor,
    run: Run,
) -> Result:
    task, space, q = job.task, job.task.space, rounds.q
    index = Index(space.width)
    index.add(q.index.keys)
    if space.listed is not None:
        index.add(space.listed.keys)
    actions = np.append(greedy, np.full(len(index) - len(greedy), ANY))
    learned = actions != ANY
    if space.table is not None:  # a state that was never visited still needs some legal action
        rows, legal = index.find(space.table.keys), space.table.legal
        actions[rows] = np.where(learned[rows], actions[rows], legal.argmax(axis=1))
    chosen = np.flatnonzero(actions != ANY)
    keys, actions = index.keys[chosen], actions[chosen]
    policy = Policy(space, "that was learned", ANY).choosing(keys, actions)

    scores = Estimates.bare(np.full(len(keys), np.nan), np.zeros(len(keys)))
    try:
        exact = None if truth is None else truth.value(policy)
        scoring = plan(task, policy, budget, (job.seed, PREDICTING), Estimator(task.gamma))
        scoring.activity = "Scoring"
        books = executor.run(scoring)
        run.include(books)
        result = report(scoring, books.ledger)
        result.exact = exact
        scores = _aligned(books.ledger, keys, scores, result, index.keys[: len(learned)][learned])
    except EndlessError:
        advice = "Give it more --episodes to learn from, or use a --gamma below 1."
        warning = f"The policy that was learned does not always end, so it has no score. {advice}"
        result = Result(
            command="control",
            model=space.name,
            notes=task.notes(0),
            warnings=[*task.warnings, warning],
        )

    close = np.append(q.close_calls(), np.ones(len(index) - len(q), np.bool_))[chosen]
    result.states = Values(space, keys, scores, action=actions, close=close)
    state, action = np.nonzero(q.moments["x"])
    tried = Estimates.bare(q.values[state, action], q.moments["episodes"][state, action])
    result.actions = Values(space, np.column_stack([q.index.keys[state], action]), tried)
    result.policy = result.states.policy()
    if space.table is None:
        result.policy[OTHERS] = OTHERS
    return result


def _aligned(
    ledger: Predictions, keys: Any, blank: Estimates, result: Result, learned: Any
) -> Estimates:
    """The scoring's state values, in the order of `keys`."""
    seen_keys, seen = ledger.tables()[0]
    rows = ledger.states.index.find(keys)
    for column, source in zip(blank, seen, strict=True):
        column[rows != ABSENT] = source[rows[rows != ABSENT]]
    strange = len(seen_keys) - np.count_nonzero(ledger.states.index.find(learned) != ABSENT)
    if strange:
        result.warnings.append(
            f"The scoring met {strange:,} states that the learning had not, and their actions are "
            "arbitrary. More --episodes or coarser observations would cover them."
        )
    return blank
