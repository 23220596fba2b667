"""The estimators, in two passes over a log. With ρₜ the product of π/b up to and with step t:

    ordinary                 mean of ρ_T·G
    weighted                 Σρ_T·G / Σρ_T
    per-decision             mean of Σγᵗρₜrₜ
    weighted per-decision    Σγᵗμₜ, where μₜ = Σρₜrₜ / Σρₜ over the episodes
    doubly robust            mean of Σγᵗ(ρₜ(rₜ − Q(sₜ, aₜ)) + ρₜ₋₁V(sₜ))

An episode that has ended goes on counting in Σρₜ, with its last ratio and no reward. Leaving it out
would credit the long episodes' rewards to all. The first pass finds each μₜ and fits Q. The second
gives each episode's influence Σγᵗρₜ(rₜ − μₜ) / mean(ρₜ), whose variance is that of the estimate.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mcdist.arrays import Floats, Ints
from mcdist.compiled.kernel import inline, kernel
from mcdist.episodes import tails
from mcdist.episodes.fold import Returns, in_range
from mcdist.episodes.importance import histogram
from mcdist.logs.ahead import ahead
from mcdist.logs.fitting import Fit, Fitted, half_of
from mcdist.logs.reading import Log
from mcdist.logs.spool import Rows
from mcdist.logs.steps import Steps
from mcdist.stats import moments
from mcdist.stats.moments import Moments, rescale


class Evidence(NamedTuple):
    samples: dict[str, Moments]  # for each estimator, and for "logged" and "lift"
    weights: Moments  # of the whole episodes' ratios
    needed: float  # episodes, for an interval
    histogram: Ints  # and their spread
    visits: Floats  # [pairs] how often the target would be in the state, from this pair's rows


class _Norms(NamedTuple):
    """By step. Sums of ratios are kept as log₂, and over the number of episodes."""

    mean: Floats  # μ
    total: Floats  # of all the ratios
    ended: Floats  # of those of the episodes that have at most this many steps
    tail: Floats  # Σγᵗμₜ / mean(ρₜ) from this step on, times 2^ended


def evaluate(log: Log, factors: Floats, gamma: float, fit: Fit | None) -> Evidence:
    """π/b is a row's own ratio times the factor of its pair."""
    samples: dict[str, Moments] = {}

    def add(**parts: Moments) -> None:
        for name, part in parts.items():
            moments.add_to(samples.setdefault(name, moments.no_moments(1)), part)

    def parts() -> Iterator[tuple[Rows, Ints, Floats]]:
        for rows in log.spool.episodes():
            changes = np.flatnonzero(rows["episode"][1:] != rows["episode"][:-1]) + 1
            ratios = rows["ratio"] * factors.take(rows["pair"])
            yield rows, np.concatenate([[0], changes, [len(rows)]]), ratios

    histograms, profile = list[Ints](), tails.no_profile()
    steps, by_step = Steps(log), moments.no_moments(0).reshape(0, 2)
    for rows, bounds, ratios in ahead(parts()):
        steps.look(rows)
        if (missing := np.diff(bounds).max() + 1 - len(by_step)) > 0:
            by_step = np.append(by_step, moments.no_moments(2 * missing).reshape(-1, 2), axis=0)
        *columns, per_decision = np.empty((4, len(bounds) - 1))
        _weigh(rows, bounds, ratios, gamma, returns := Returns(*columns), per_decision, by_step)
        add(ordinary=returns.ordinary(), weighted=returns.weighted())
        add(per_decision=moments.of_sample(per_decision), logged=moments.of_sample(returns.value))
        add(weights=returns._replace(value=np.ones(len(per_decision))).ordinary())
        last = np.zeros(len(rows), np.bool_)
        last[bounds[1:] - 1] = True
        profile = tails.joined(profile, tails.profile_of(ratios, rows["reward"], last))
        histograms.append(histogram(returns))
        if fit is not None:
            fit.add(rows)
    steps.check()

    norms = _norms(by_step, gamma, samples["logged"]["episodes"][0])
    value = float((gamma ** np.arange(len(norms.mean)) * norms.mean).sum())
    fitted = None if fit is None else fit.solved(gamma)
    blank, visits = Fitted(*np.zeros((2, 2, len(log.pairs)))), np.zeros(len(log.pairs))
    for rows, bounds, ratios in ahead(parts()):
        gains, influence, robust = outputs = np.empty((3, len(bounds) - 1))
        _influence(rows, bounds, ratios, gamma, norms, fitted or blank, outputs, visits)
        add(weighted_per_decision=moments.of_sample(value + influence))
        add(lift=moments.of_sample(value + influence - gains))
        if fitted is not None:
            add(doubly_robust=moments.of_sample(robust))
    return Evidence(
        samples,
        samples.pop("weights"),
        tails.episodes_needed(profile, gamma),
        np.sum(histograms, axis=0),
        visits,
    )


@kernel
def _weigh(
    rows: Rows,
    bounds: Ints,
    ratios: Floats,
    gamma: float,
    returns: Returns,
    per_decision: Floats,
    by_step: Moments,
) -> None:
    """`by_step[t]` gathers the ratios of the episodes at step t, and of those that have t steps."""
    for episode in range(len(per_decision)):
        first, length = bounds[episode], bounds[episode + 1] - bounds[episode]
        gain, weighted_gain, discount, ratio, scale = 0.0, 0.0, 1.0, 1.0, 0.0
        for step in range(length):
            reward = rows[np.uint64(first + step)].reward
            ratio, scale = in_range(ratio * ratios[np.uint64(first + step)], scale)
            gain += discount * reward
            weighted_gain += discount * reward * _plain(ratio, scale)
            _gather(by_step[step, 0], ratio, scale, reward)
            discount *= gamma
        _gather(by_step[length, 1], ratio, scale, 0.0)
        returns.value[episode], returns.weight[episode], returns.scale[episode] = gain, ratio, scale
        per_decision[episode] = weighted_gain


@inline
def _plain(ratio: float, scale: float) -> float:
    return ratio if scale == 0 or ratio == 0 else float(ratio * 2.0**scale)


@inline
def _gather(row: Moments, ratio: float, scale: float, reward: float) -> None:
    weight = ratio * rescale(row, scale, ratio > 0)
    row["x"] += weight
    row["r"] += weight * reward


def _norms(by_step: Moments, gamma: float, episodes: float) -> _Norms:
    with np.errstate(all="ignore"):
        going, ending = (np.log2(by_step["x"] / episodes) + by_step["scale"]).T
        ended = np.logaddexp2.accumulate(ending)
        total = np.logaddexp2(going, ended)
        mean = np.nan_to_num(moments.mean(by_step[:, 0]) * np.exp2(going - total))
        tail = np.nan_to_num(gamma ** np.arange(len(mean)) * mean * np.exp2(ended - total))
        _carry_back(tail, np.nan_to_num(np.exp2(ended[:-1] - ended[1:])))
    return _Norms(mean, total, ended, tail)


@kernel
def _carry_back(tail: Floats, shares: Floats) -> None:
    for step in range(len(shares) - 1, -1, -1):
        tail[step] += shares[step] * tail[step + 1]


@kernel
def _influence(
    rows: Rows,
    bounds: Ints,
    ratios: Floats,
    gamma: float,
    norms: _Norms,
    fitted: Fitted,
    outputs: Floats,
    visits: Floats,
) -> None:
    """For each episode: its return, its influence, and its doubly robust estimate."""
    for episode in range(len(bounds) - 1):
        first, length = bounds[episode], bounds[episode + 1] - bounds[episode]
        other_half = 1 - half_of(rows[first])
        gain, influence, robust, discount, ratio, scale = 0.0, 0.0, 0.0, 1.0, 1.0, 0.0
        for step in range(length):
            row, before = rows[np.uint64(first + step)], _plain(ratio, scale)
            ratio, scale = in_range(ratio * ratios[np.uint64(first + step)], scale)
            gain += discount * row.reward
            share = _plain(ratio, scale - norms.total[step])
            influence += discount * share * (row.reward - norms.mean[step])
            surprise = row.reward - fitted.q[other_half, row.pair]
            robust += discount * (
                _plain(ratio, scale) * surprise + before * fitted.v[other_half, row.pair]
            )
            visits[row.pair] += discount * before
            discount *= gamma
        influence -= _plain(ratio, scale - norms.ended[length]) * norms.tail[length]
        outputs[0, episode], outputs[1, episode], outputs[2, episode] = gain, influence, robust
