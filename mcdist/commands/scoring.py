"""From what control has learned to the policy that it hands over, and that policy's score."""

import functools
import math
from typing import TypeVar

import numpy as np

from mcdist.arrays import Bools, Ints, Keys
from mcdist.commands.predicted import predicted
from mcdist.engine.books import L
from mcdist.engine.executor import Executor
from mcdist.engine.job import Job
from mcdist.episodes.fold import Estimator
from mcdist.episodes.policy import ANY, OTHERS, Policy
from mcdist.errors import EndlessError
from mcdist.exact.transitions import END
from mcdist.exact.truth import Truth
from mcdist.jobs.control import Control
from mcdist.jobs.ending import let_end
from mcdist.jobs.prediction import Prediction, Predictions
from mcdist.jobs.rounds import Rounds
from mcdist.jobs.sampling import Budget
from mcdist.jobs.task import PREDICTING, SURVEYING
from mcdist.jobs.temporal import TemporalDifference
from mcdist.results import Result, Run
from mcdist.stats import moments
from mcdist.stats.estimate import Estimates
from mcdist.stats.index import ABSENT, Index
from mcdist.values import Values

J = TypeVar("J", bound=Prediction)

_SURVEY_SHARE, _LONGEST_SURVEY = 0.05, 4e6  # of the steps of the learning, and in steps
_SURVEY_EPSILON = 0.05
_CLEARLY = 3.0  # standard errors
_NEVER_ENDS = (
    "The policy that was learned does not always end, so it has no score. "
    "Give it more --episodes to learn from, or use a --gamma below 1."
)


class Scorer:
    def __init__(self, job: Control, rounds: Rounds, executor: Executor, run: Run) -> None:
        self._task, self._space, self._seed = job.task, job.task.space, job.seed
        self._rounds, self._q, self._executor, self._run = rounds, rounds.q, executor, run

    def result(self, budget: Budget, truth: Truth | None) -> Result:
        task, space, q = self._task, self._space, self._q
        keys, actions, close = self._completed(self._without_traps())
        policy = self._blank().choosing(keys, actions)
        if budget.is_open and space.model.is_wager:  # an edge is too small for the usual sample
            budget = Budget(self._rounds.episodes)
        scores = Estimates.bare(np.full(len(keys), np.nan), np.zeros(len(keys)))
        try:
            exact = None if truth is None else truth.value(policy)
            job = Prediction.planned(task, policy, budget, (self._seed, PREDICTING))
            job.activity = "Scoring"
            ledger = self._ledger(job)
        except EndlessError:
            warnings = [*task.warnings, _NEVER_ENDS]
            result = Result(command="", model=space.name, notes=task.notes(0), warnings=warnings)
        else:
            result = predicted(job, ledger)
            result.exact = exact
            result.warnings += self._strangers(ledger)
            rows = ledger.states.index.find(keys)
            for column, source in zip(scores, ledger.tables()[0][1], strict=True):
                column[rows != ABSENT] = source[rows[rows != ABSENT]]

        result.states = Values.of(space, keys, scores, action=actions, close=close)
        state, action = np.nonzero(q.moments["x"])
        tried = Estimates.bare(q.values[state, action], q.moments["episodes"][state, action])
        result.actions = Values.of(space, np.column_stack([q.index.keys[state], action]), tried)
        result.policy = result.states.policy() | ({} if self._known else {OTHERS: OTHERS})
        result.chart = space.model.policy_chart(result.policy, result.states.close_calls())
        return result

    @functools.cached_property
    def _known(self) -> tuple[Keys, Bools] | None:
        """All the model's observations and their legal actions, if it can tell them."""
        space = self._space
        if space.table is not None:
            return space.table.keys, space.table.legal
        if space.listed is None or space.model.why_fixed_start() is not None:
            return None
        return space.listed.keys, space.legal_at(space.listed.keys)

    def _ledger(self, job: Job[L]) -> L:
        books = self._executor.run(job)
        self._run.include(books)
        return books.ledger

    def _blank(self, epsilon: float = 0.0) -> Policy:
        return Policy(self._space, "that was learned", ANY, epsilon)

    def _without_traps(self) -> Ints:
        """The greedy policy, mended where it would loop. With a discount a loop may be the best
        that there is, so there the mended policy has to win a trial."""
        task, q = self._task, self._q
        if task.max_steps is not None or self._space.actions == 1:
            return q.greedy
        mended = let_end(q.greedy, q.regret(), self._survey())
        if task.gamma == 1 or np.array_equal(mended, q.greedy):
            return mended
        rivals = (self._blank().choosing(q.index.keys, each) for each in (q.greedy, mended))
        trials = [
            self._ledger(self._trial(rival, Prediction, number)).total
            for number, rival in enumerate(rivals, start=1)
        ]
        gain = q.sign * (moments.mean(trials[1]) - moments.mean(trials[0]))
        variance = sum(moments.squared_residuals(each) / each["x"] ** 2 for each in trials)
        return mended if gain[0] > _CLEARLY * np.sqrt(variance)[0] else q.greedy

    def _survey(self) -> tuple[Ints, Ints, Ints, Ints]:
        """The moves that a wandering form of the greedy policy makes, by the learner's rows."""
        q, width = self._q, self._space.width
        wandering = self._blank(_SURVEY_EPSILON).mixing(q.index.keys, q.ties())
        seen = self._ledger(self._trial(wandering, TemporalDifference, 0)).moves
        moves = seen.index.keys
        state, after = q.index.find(moves[:, :width]), q.index.find(moves[:, width + 1 : -1])
        after[(moves[:, -1] == 1) | (after == ABSENT)] = END  # the unknown may hold a way out
        known = state != ABSENT
        return state[known], moves[known, width], after[known], seen.counts[known]

    def _trial(self, policy: Policy, kind: type[J], number: int) -> J:
        task, rules = self._task, self._rounds.rules()
        length = float(task.pilot(policy, rules, self._seed).mean())
        steps = min(max(self._rounds.steps * _SURVEY_SHARE, task.batch_steps / 8), _LONGEST_SURVEY)
        budget, stream = Budget(math.ceil(steps / length)), (self._seed, SURVEYING, number)
        job = kind(task, policy, Estimator(task.gamma), budget, stream, rules, length)
        job.activity = "Looking for loops"
        return job

    def _completed(self, greedy: Ints) -> tuple[Keys, Ints, Bools]:
        """The states that get an action, those actions, and which are close calls. A known state
        that was never visited still needs some legal action."""
        known, index = self._known, Index(self._space.width)
        index.add(self._q.index.keys)
        rows = None if known is None else index.add(known[0])
        unmet = len(index) - len(greedy)
        actions = np.append(greedy, np.full(unmet, ANY))
        if known is not None:
            actions[rows] = np.where(actions[rows] == ANY, known[1].argmax(1), actions[rows])
        close, chosen = np.append(self._q.close_calls(), np.ones(unmet, np.bool_)), actions != ANY
        return index.keys[chosen], actions[chosen], close[chosen]

    def _strangers(self, ledger: Predictions) -> list[str]:
        rows = self._q.index.find(ledger.states.keys)
        strange = np.count_nonzero((rows == ABSENT) | (self._q.greedy[rows] == ANY))
        warning = (
            f"The scoring met {strange:,} states that the learning had not, and their actions are "
            "arbitrary. More --episodes or coarser observations would cover them."
        )
        return [warning] if strange else []
