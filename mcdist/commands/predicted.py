"""A prediction's ledger as a result, for `predict` and for the scoring of `control`."""

import math

import numpy as np

from mcdist.episodes import importance
from mcdist.exact.answers import Answers
from mcdist.jobs.prediction import OUTCOMES, Prediction, Predictions
from mcdist.results import Result
from mcdist.stats import moments
from mcdist.stats.estimate import Estimate
from mcdist.stats.index import ABSENT
from mcdist.stats.quantiles import quantiles
from mcdist.values import Values


def predicted(job: Prediction, ledger: Predictions, exact: Answers | None = None) -> Result:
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
