"""The ledger of control: how large each round is, what it plays, and what it counts for.

Round k plays the policy from round k − 3, so that workers have rounds to play while the learner
finishes the one before, and the result still does not depend on who was quicker.

Returns from early, bad policies would never wash out of a plain average. So rounds grow in
proportion to all that went before, and each counts for more than the last: at any moment the
table remembers a fixed share of the run, however long the run is.

Until late in the run, actions that the data cannot yet separate are played at random. That explores
where it matters, and keeps a tie from closing a loop.
"""

import math
from dataclasses import astuple, replace
from typing import TYPE_CHECKING, Any

from mcdist.arrays import Ints
from mcdist.discount import IMMATERIAL, steps_until
from mcdist.engine import wire
from mcdist.engine.job import Batch, Message, Progress
from mcdist.episodes.player import Rules
from mcdist.jobs.improvement import ActionValues
from mcdist.jobs.task import Task
from mcdist.stats import moments
from mcdist.stats.estimate import Estimate

if TYPE_CHECKING:
    from mcdist.jobs.control import Control


_GROWTH = 1 / 50  # a round's steps, as a share of all the steps before it
_FORGETTING = {"exploring-starts": 0.975, "epsilon-greedy": 0.95, "off-policy": 0.88}
"""What a return counts for, against one from the next round. Returns from a larger ε go stale
sooner, and one heavy importance weight can outlast hundreds of rounds."""
_EARLY, _EARLY_FORGETTING = 0.1, 0.88  # in this share of the budget, policies are far from settled
_LAG = 3
_FULL_HORIZON_AT = 0.3  # of the budget
_FIRM_AT = 0.85  # from here on, ties are no longer broken at random
_FEWEST_ROUNDS = 200
_CURVE_STEP = 1.1  # a factor


class Rounds:
    KEPT = (
        *("q", "episodes", "steps", "truncated", "rounds", "finished", "_seconds", "_boost"),
        *("_length", "_open", "_merged", "_planned_batches", "_planned_episodes", "_at_last_round"),
        *("_recent", "_curve"),
    )

    def __init__(self, job: "Control") -> None:
        task, space = job.task, job.task.space
        self.q = ActionValues(space.width, space.actions, space.model.minimize, job.alpha)
        if space.listed is not None and job.method == "exploring-starts":
            self.q.meet(space.listed.keys)
        self.episodes = self.steps = self.truncated = self.rounds = 0
        self.finished = False

        self._method, self._budget, self._step_budget = job.method, job.budget, job.steps
        self._epsilon, self._plain, self._round_size = job.epsilon, job.plain, job.round_size
        self._batch_steps, self._smallest = task.batch_steps, task.batch_steps // 64
        self._horizons = _horizons(task, job.lengths)
        self._fixed_horizon = task.max_steps is not None
        self._seconds = self._boost = 0.0
        self._length = float(min(job.lengths.mean(), self.rules().horizon))
        self._open: list[Message] = []  # the rounds that are planned and not yet merged
        self._merged = self._planned_batches = self._planned_episodes = 0
        self._at_last_round = 0, 0
        self._recent, self._curve = moments.no_moments(1), list[Any]()
        self._plan_afresh()

    def restored(self) -> None:
        """A run that had finished goes on if its budget has grown."""
        had_finished, self.finished = self.finished, self._spent() >= 1
        if had_finished and not self.finished:
            self._plan_afresh()

    @property
    def curve(self) -> list[Estimate]:
        """The mean return from the task's start while learning, by the episodes played."""
        return [Estimate(*point) for point in self._curve]

    def planned(self) -> int:
        return self._planned_batches

    def batch(self, number: int) -> Batch:
        plan = next(plan for plan in self._open if number < plan["end"])
        part = number - plan["end"] + plan["parts"]
        share, spare = divmod(plan["size"], plan["parts"])
        first = plan["first"] + part * share + min(part, spare)
        return Batch(number, first, share + (part < spare), plan["orders"])

    def merge(self, batch: Batch, summary: Message, seconds: float) -> None:
        rows = self.q.meet(summary["keys"], summary["legal"])[summary["state"]]
        self.q.gather(rows, summary["action"], summary["moments"])
        moments.add_to(self._recent, summary["own"])
        self._merged += 1
        self.episodes += batch.size
        self.steps += summary["steps"]
        self.truncated += summary["truncated"]
        self._seconds = seconds
        self.finished = self._spent() >= 1
        if self.finished or batch.number + 1 == self._open[0]["end"]:
            self._end_round()

    def progress(self) -> Progress:
        return Progress("Learning", self.episodes, "episodes", min(self._spent(), 1) or None)

    def rules(self) -> Rules:
        """Early policies loop, and are cut short. The horizon lengthens as the run can afford."""
        shortest, longest = self._horizons
        if self._fixed_horizon:
            return Rules(longest, longest, may_cut=True)
        horizon = round(_between(shortest, longest, min(self._spent() / _FULL_HORIZON_AT, 1)))
        return Rules(horizon, horizon // 2, may_cut=True)

    def _spent(self) -> float:
        by_steps = self.steps / (self._step_budget or math.inf)
        return max(self._budget.used(self.episodes, self._seconds), by_steps)

    def _age(self) -> None:
        """Make the round that has ended count for more than those before it."""
        early = self._spent() < _EARLY
        forgetting = _EARLY_FORGETTING if early else _FORGETTING[self._method]
        # Rounds of a size that the user chose forget at the pace of growing ones.
        growth = math.log((1 + self.episodes) / (1 + self._at_last_round[0])) / _GROWTH
        self._boost -= math.log2(forgetting) * (1 if self._round_size is None else growth)

    def _end_round(self) -> None:
        del self._open[0]
        self.rounds += 1
        self._age()
        episodes, steps = self._at_last_round
        self._length = (self.steps - steps) / (self.episodes - episodes)
        self._at_last_round = self.episodes, self.steps
        self.q.improve(None if self._plain else self._boost)
        due = self.finished or not self._curve or self.episodes >= _CURVE_STEP * self._curve[-1][-1]
        if due and self._recent["episodes"][0]:
            self._curve.append(astuple(replace(Estimate.of(self._recent), n=self.episodes)))
            self._recent = moments.no_moments(1)
        if not self.finished:
            self._plan_round()

    def _plan_afresh(self) -> None:
        self._open, self._planned_batches, self._planned_episodes = [], self._merged, self.episodes
        for _ in range(1 if self._round_size == 1 else _LAG):
            self._plan_round()

    def _plan_round(self) -> None:
        size = min(self._round_size or self._growing_size(), self._left())
        if size <= 0:
            return
        spent = min(self._spent(), 1)
        orders: Message = {
            "keys": self.q.index.keys,
            "epsilon": _between(*self._epsilon, spent),
            "rules": list(self.rules()),
        }
        if self._method == "exploring-starts" and len(self.q):
            orders["starts"] = self.q.start_chances(focus=not self._plain)
        if not self._plain and spent < _FIRM_AT:
            orders["ties"] = self.q.ties()
        else:
            orders["greedy"] = self.q.greedy
        batch_steps = max(self._batch_steps, self.q.pairs)
        parts = min(size, math.ceil(size * self._length / batch_steps))
        self._planned_batches += parts
        plan = {"first": self._planned_episodes, "size": size, "parts": parts}
        self._open.append(plan | {"end": self._planned_batches, "orders": wire.pack(orders)})
        self._planned_episodes += size

    def _growing_size(self) -> int:
        steps = max(self._smallest, self.q.pairs, self.steps * _GROWTH)
        most = (self._budget.count or math.inf) / _FEWEST_ROUNDS
        return math.ceil(min(steps / self._length, max(most, self.episodes * _GROWTH)))

    def _left(self) -> int:
        return (self._budget.count or 2**62) - self._planned_episodes


def _between(first: float, last: float, share: float) -> float:
    """By equal factors, or by equal steps if an end is 0."""
    return first * math.pow(last / first, share) if first * last else first + (last - first) * share


def _horizons(task: Task, lengths: Ints) -> tuple[int, int]:
    """Where learning cuts its episodes, at first and in the end."""
    if task.max_steps is not None:
        return task.max_steps, task.max_steps
    longest = 2 * steps_until(IMMATERIAL, task.gamma, most=max(1000, 2 * int(lengths.max())))
    # Episodes that all end at about the same step have a length of their own, and do not loop.
    regular = lengths.max() <= 2 * lengths.min() and 2 * lengths.max() < longest
    return min(max(64, 2 * int(lengths.max()) * regular), longest), longest
