"""Prediction: the value of a fixed policy, from its own episodes or from another's."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from mcdist.arrays import Floats, Keys
from mcdist.engine.job import Batch, Message
from mcdist.episodes import importance, tails
from mcdist.episodes.fold import Estimator, episode_returns, fold_pairs, fold_states
from mcdist.episodes.player import Episodes, Rules
from mcdist.episodes.policy import ANY, Policy
from mcdist.jobs.sampling import GENTLE_GROWTH, Budget, Sampling
from mcdist.jobs.task import Task
from mcdist.limits import check_size
from mcdist.stats import moments
from mcdist.stats.estimate import Estimate, Estimates
from mcdist.stats.index import Counts
from mcdist.stats.moments import Moments, Tally

KEPT_RETURNS = 1 << 20
"""Quantiles come from this many episodes, the first of the run."""
_USUAL_EPISODES = 1_000_000
_PROFILED = 8  # after those, one batch in so many shows the tails of the weights
OUTCOMES = {"win": np.greater, "draw": np.equal, "loss": np.less}


@dataclass
class Prediction:
    task: Task
    policy: Policy
    estimator: Estimator
    budget: Budget
    stream: tuple[int, ...]  # the seed, and this job's path under it
    rules: Rules
    length: float  # of a typical episode
    round_size: int | None = None
    behavior: Policy | None = None
    rival: Policy | None = None
    alpha: float | None = None
    activity: str = "Predicting"
    first_action: int = ANY  # taken at the start, whatever the policy says

    averages: ClassVar[bool] = True  # and thus has intervals
    whole_returns: ClassVar[bool] = True

    @classmethod
    def planned(
        cls,
        task: Task,
        policy: Policy,
        budget: Budget,
        stream: tuple[int, ...],
        estimator: Estimator | None = None,
        **more: Any,
    ) -> Self:
        """A job that is sized from a few episodes, and has a budget even if none was given."""
        played = filter(None, (more.get("behavior") or policy, more.get("rival")))
        length = max(float(task.pilot(each, task.rules, stream[0]).mean()) for each in played)
        if budget.is_open:
            budget = Budget(_default_episodes(task, length, more.get("round_size")))
        estimator = estimator or Estimator(task.gamma)
        return cls(task, policy, estimator, budget, stream, task.rules, length, **more)

    def __post_init__(self) -> None:
        """For another method to adjust the job to its needs."""

    @property
    def unseeded(self) -> bool:
        return self.task.unseeded

    def ledger(self) -> "Predictions":
        return Predictions(self)

    def simulate(self, batch: Batch) -> Message:
        task, stream, paired = self.task, (*self.stream, batch.number), self.rival is not None
        message: Message = {"keep": max(KEPT_RETURNS - batch.first, 0)}
        if self.rival is not None:
            rivals = task.play(self.rival, self.rules, batch.size, stream, paired)
            message["rival"] = episode_returns(rivals, task.gamma)
        played = self.behavior or self.policy
        episodes = task.play(played, self.rules, batch.size, stream, paired, self.first_action)
        if self.behavior is not None:
            message["profiled"] = batch.first < KEPT_RETURNS or batch.number % _PROFILED == 0
            message["ratios"] = importance.ratios(self.policy, self.behavior, episodes)
        return message | {"episodes": episodes._asdict(), "steps": len(episodes.pair)}

    def fold(self, trajectories: Message) -> Message:
        episodes, ratios = Episodes(**trajectories["episodes"]), trajectories.get("ratios")
        states, returns = fold_states(episodes, self.estimator, ratios)
        if ratios is None and len(episodes.pair_state) == len(episodes.keys):
            pairs = states.take(episodes.pair_state)  # with one action in each state, Q is V
        else:
            pairs, _ = fold_pairs(episodes, self.estimator, ratios)
        summary: Message = {
            "steps": len(episodes.pair),
            "truncated": episodes.truncated,
            "states": _keyed(episodes.keys, states),
            "actions": _keyed(episodes.pair_keys, pairs),
        }
        if ratios is not None:
            weighted = total = returns.weighted()
            if self.estimator.ordinary:
                total = returns.ordinary()
            if trajectories["profiled"]:
                steps = ratios.take(episodes.pair), episodes.reward, episodes.last
                summary["profile"] = tails.profile_of(*steps)
            summary["weights"] = importance.histogram(returns, trajectories["keep"])
            return summary | {"total": total, "weighted": weighted}

        summary["total"] = moments.of_sample(returns.value)
        summary["returns"] = returns.value[: trajectories["keep"]]
        if self.task.space.model.wins_and_losses:
            summary["outcomes"] = [
                np.count_nonzero(test(returns.value, 0)) for test in OUTCOMES.values()
            ]
        if "rival" in trajectories:
            summary["rival"] = moments.of_sample(trajectories["rival"])
            differences = returns.value - trajectories["rival"]
            summary["difference"] = moments.of_sample(differences)
        if self.task.space.actions == 1 and self.task.max_steps is None:
            # A chain's late steps, which are too late for returns, have forgotten its start.
            late = episodes.pair_state[episodes.pair[~episodes.counted]]
            summary["late"] = {
                "keys": episodes.keys,
                "counts": np.bincount(late, None, len(states)),
            }
        return summary


def _default_episodes(task: Task, length: float, round_size: int | None) -> int:
    affordable = max(int(float(f"{task.affordable(5e7, 3e5) / length:.0e}")), 10)
    if round_size is not None:
        return min(affordable, 10_000 * round_size, _USUAL_EPISODES)
    return affordable if task.space.model.is_wager else min(affordable, _USUAL_EPISODES)


def _keyed(keys: Keys, rows: Moments) -> Message:
    """The rows of a batch that hold a visit, with their keys."""
    visited = np.flatnonzero(rows["episodes"])
    if len(visited) < len(rows):
        keys, rows = keys.take(visited, axis=0), rows.take(visited)
    return {"keys": keys, "moments": rows}


class Predictions(Sampling):
    """Sample averages of the returns."""

    unit = "episodes"
    KEPT = (
        *Sampling.KEPT,
        *("states", "actions", "late_visits", "steps", "truncated", "outcomes"),
        *("weights", "profile", "returns", "extra"),
    )

    def __init__(self, job: Prediction) -> None:
        largest = job.round_size or math.ceil(job.task.batch_steps / job.length)
        patience = math.ceil(job.task.affordable(3e8, 1e6) / job.length)
        growth = 1 if job.task.space.model.compiled else GENTLE_GROWTH
        super().__init__(job.budget, largest, patience, 0 if job.round_size else growth)
        width = job.task.space.width
        self.activity, self.actions_per_state = job.activity, job.task.space.actions
        self.states, self.actions = Tally(width), Tally(width + 1)
        self.late_visits = Counts(width)
        self.steps = self.truncated = 0
        self.outcomes = np.zeros(len(OUTCOMES), np.int64)
        self.weights = np.zeros(1, np.int64)  # a histogram, of the first episodes
        self.profile, self._gamma = tails.no_profile(), job.task.gamma
        self.returns: list[Floats] = []
        self.extra: dict[str, Moments] = {}  # "weighted", or "rival" and "difference"

    def absorb(self, summary: Message) -> None:
        super().absorb(summary)
        self.steps += summary["steps"]
        self.truncated += summary["truncated"]
        self.weights = self.weights + summary.get("weights", 0)
        self.outcomes += summary.get("outcomes", 0)
        for name in {"weighted", "rival", "difference"} & summary.keys():
            total = self.extra.setdefault(name, moments.no_moments(1))
            moments.add_to(total, summary[name])
        if len(summary.get("returns", ())):
            self.returns.append(summary["returns"])
        if "profile" in summary:
            self.profile = tails.joined(self.profile, summary["profile"])
        if "late" in summary:
            self.late_visits.add(**summary["late"])
        self.learn(summary)

    def learn(self, summary: Message) -> None:
        for tally, part in ((self.states, summary["states"]), (self.actions, summary["actions"])):
            tally.add(part["keys"], part["moments"])
        check_size(len(self.states.index), self.actions_per_state)

    def distrust(self) -> str | None:
        if "weighted" not in self.extra:
            return None
        needed = tails.episodes_needed(self.profile, self._gamma)
        return importance.distrust(self.extra["weighted"], needed)

    def estimate(self) -> Estimate:
        estimate = Estimates.of(self.total, judge=self.extra.get("weighted")).at(0)
        return estimate.without_interval() if self.distrust() else estimate

    def governing(self) -> Estimate:
        if "difference" in self.extra:
            return Estimate.of(self.extra["difference"])
        return self.estimate()

    def why_no_interval(self) -> str:
        if "difference" in self.extra:
            return "the two policies' returns differed in too few episodes."
        return self.distrust() or super().why_no_interval()

    def tables(self) -> list[tuple[Keys, Estimates]]:
        """V, then Q."""
        tallies = self.states, self.actions
        tables = [(tally.keys, Estimates.of(tally.moments)) for tally in tallies]
        if self.distrust():
            return [(keys, Estimates.bare(rows.value, rows.n)) for keys, rows in tables]
        return tables
