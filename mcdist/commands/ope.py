"""`ope`: what a policy would have earned, from a log of another's decisions."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mcdist.arrays import Floats
from mcdist.commands.options import Out, command
from mcdist.commands.policies import open_policy
from mcdist.discount import checked_gamma
from mcdist.episodes.importance import bins_of
from mcdist.episodes.policy import Policy
from mcdist.errors import InputError
from mcdist.exact.transitions import TOLERANCE
from mcdist.exact.truth import Truth
from mcdist.jobs.task import Task
from mcdist.logs import trust
from mcdist.logs.estimators import evaluate
from mcdist.logs.fitting import Fit
from mcdist.logs.reading import Log
from mcdist.logs.targets import LogSpace, chances_of
from mcdist.models.catalog import open_model, owner_of
from mcdist.report.summary import verdict_in_words
from mcdist.results import Result
from mcdist.stats import moments
from mcdist.stats.estimate import Estimate, Estimates

ESTIMATORS = ("ordinary", "weighted", "per_decision", "weighted_per_decision", "doubly_robust")
_NO_BEHAVIOR = (
    "That is the chance that the logging policy gave to each action it took. If it was not logged, "
    "and depended on the state alone, --estimate-behavior will estimate it from counts."
)


@command
def ope(
    log: Any,
    target: Any = None,
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    estimate_behavior: bool = False,
    gamma: float | None = None,
    model: Any = None,
    params: Mapping[str, Any] | None = None,
    out: Out = None,
) -> Result:
    """Estimate a target policy's return from logged episodes, and say whether to trust it.

    `log` is a file, a glob, a list of files or a data frame. `columns` maps roles to your names,
    as in `{"state": ["age", "region"]}`. Without a `target`, the log holds its probabilities.
    A `model` makes its own policies available, and gives the exact value to compare with.
    """
    model = owner_of(target) if model is None else model
    task = None if model is None else Task(open_model(model, params), gamma)
    gamma = task.gamma if task else checked_gamma(gamma)
    truth = None if task is None else Truth.if_cheap(task)
    policy = open_policy(target, task, truth) if task and target is not None else None
    uniform = policy is None and isinstance(target, str) and target == "random"

    with Log(log, columns or {}, _needs(target, uniform, estimate_behavior)) as read:
        pairs, seen = read.pairs, read.pairs.seen
        if estimate_behavior and not read.has_states:
            raise InputError("The log's states hardly repeat, so counts cannot tell its behavior.")
        behavior = seen["behavior"]
        if estimate_behavior:
            behavior = seen["count"] / pairs.by_state(seen["count"])[pairs.state]
        chances = _target(read, target, uniform, policy)
        # What the log's own columns leave out of each pair's ratio.
        factors = np.ones(len(pairs)) if target is None or chances is None else chances
        factors = factors / behavior if estimate_behavior else factors
        fit = Fit(pairs, chances) if chances is not None and read.has_states else None
        with np.errstate(all="ignore"):  # ordinary sampling may overflow, and is then null
            evidence = evaluate(read, factors, gamma, fit)
            gaps = (
                None
                if chances is None
                else trust.Gaps.of(pairs, chances, behavior, seen["behavior_varies"])
            )
            verdict = trust.judge(evidence, pairs, gaps)

    def estimate(name: str) -> Estimate:
        judge = evidence.samples["weighted_per_decision"] if name == "lift" else None
        found = Estimates.of(evidence.samples[name], judge).at(0)
        return found if verdict["trusted"] or name == "logged" else found.without_interval()

    estimates = {name: estimate(name) for name in ESTIMATORS if name in evidence.samples}
    name = getattr(target, "__name__", "given") if not isinstance(target, str) else target
    return Result(
        command="ope",
        model=_name(log),
        settings={"target": "from the log" if target is None else name, "gamma": gamma},
        estimate=estimates["weighted_per_decision"],
        exact=truth.value(policy) if truth and policy else None,
        estimates=estimates,
        logged=estimate("logged"),
        lift=estimate("lift"),
        ess=float(moments.effective_size(evidence.samples["weighted"])[0]),
        weights=bins_of(evidence.histogram),
        verdict=verdict,
        episodes=estimates["ordinary"].n,
        steps=read.spool.size,
        notes=_notes(read, uniform, estimate_behavior, fit is not None),
        warnings=[] if verdict["trusted"] else [verdict_in_words(verdict)],
    )


def _needs(target: Any, uniform: bool, estimate_behavior: bool) -> dict[str, str]:
    """An empty reason stands for a role that matters if the log has it."""
    needs = {"behavior_prob": _NO_BEHAVIOR}
    if estimate_behavior:
        needs = {"action": "--estimate-behavior counts the actions.", "state": ""}
    if target is None:
        return needs | {"target_prob": "Give that, or the policy to evaluate as --target."}
    needs["action"] = "A --target gives a chance to each action."
    return needs if uniform else needs | {"state": "A --target chooses by the state."}


def _target(log: Log, target: Any, uniform: bool, policy: Policy | None) -> Floats | None:
    """The target's chance of each pair, unless that depends on more than the log's states."""
    pairs = log.pairs
    if uniform:
        return np.full(len(pairs), 1 / len(pairs.actions))
    if target is not None:
        return chances_of(policy or open_policy(target, Task(LogSpace(pairs), 1), None), pairs)
    chances = pairs.seen["target"]
    fixed = (
        not pairs.seen["target_varies"].any()
        and pairs.by_state(chances).max() <= 1 + 10 * TOLERANCE
    )
    return chances if fixed and "action" in log.roles else None


def _name(log: Any) -> str:
    if isinstance(log, list | tuple):
        return _name(log[0]) + (f" and {len(log) - 1:,} more" if len(log) > 1 else "")
    return os.fspath(log) if isinstance(log, str | os.PathLike) else "the data frame"


def _notes(log: Log, uniform: bool, estimated: bool, fitted: bool) -> list[str]:
    notes = {
        "There is no column 'episode', so each row is one.": "episode" not in log.roles,
        f"The target is uniform over the log's {len(log.pairs.actions):,} actions.": uniform,
        "The behavior is estimated from counts, which is sound only if it depended on nothing but "
        "the state.": estimated,
        "There is no doubly robust estimate: that needs states that repeat, and a target that "
        "depends on them alone.": not fitted,
    }
    return [note for note, applies in notes.items() if applies]
