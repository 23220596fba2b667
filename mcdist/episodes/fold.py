"""From trajectories to moments: the Monte Carlo estimators of Sutton and Barto's chapter 5.

One pass runs backwards through the batch, carrying the return G and the importance ratio ρ:

    G ← r + γG        ρ ← ρ · π(a|s) / b(a|s)

V(s) is weighted by the ratio from its own step on, and Q(s, a) from the next step on, since its
action is given. A state's visits in one episode are gathered before they enter its moments,
because only episodes are independent. Going backwards, the first visit is the last one met.
"""

from typing import Any, NamedTuple

import numpy as np

from mcdist.arrays import Bools, Floats, Ints, record
from mcdist.compiled.kernel import inline, kernel
from mcdist.episodes.player import Episodes
from mcdist.stats.moments import Moments, no_moments, of_sample, rescale

_SHIFT = 200  # a ratio is kept within 2^±200, and the rest of its exponent is counted apart
_TINY, _HUGE = 2.0**-_SHIFT, 2.0**_SHIFT
_VISITS = record(episode="i8", x="f8", r="f8", value="f8", scale="f8")


class Estimator(NamedTuple):
    gamma: float
    every_visit: bool = False
    ordinary: bool = False  # divide by the visits rather than by their weights


class Returns(NamedTuple):
    """Each episode's return from its start, and its importance ratio as weight × 2^scale."""

    value: Floats
    weight: Floats
    scale: Floats

    def weighted(self) -> Moments:
        if not self.scale.any():
            return of_sample(self.value, self.weight)
        top = self.scale.max(where=self.weight > 0, initial=self.scale.min())
        return of_sample(self.value, self.weight * np.exp2(np.minimum(self.scale - top, 0)), top)

    def ordinary(self) -> Moments:
        ratios = self.weight * np.exp2(self.scale) if self.scale.any() else self.weight
        return of_sample(ratios * self.value)


def fold_states(
    episodes: Episodes, estimator: Estimator, ratios: Floats | None = None
) -> tuple[Moments, Returns]:
    """V for each of the batch's states. `ratios` has π/b for each of its pairs."""
    return _fold_into(episodes, episodes.pair_state, len(episodes.keys), estimator, ratios, True)


def fold_pairs(
    episodes: Episodes, estimator: Estimator, ratios: Floats | None = None
) -> tuple[Moments, Returns]:
    """Q for each of the batch's pairs."""
    itself = np.arange(len(episodes.pair_state), dtype=np.uint32)
    return _fold_into(episodes, itself, len(itself), estimator, ratios, False)


def episode_returns(episodes: Episodes, gamma: float) -> Floats:
    uncounted = episodes._replace(counted=np.zeros_like(episodes.counted))
    return fold_states(uncounted, Estimator(gamma))[1].value


def _fold_into(
    episodes: Episodes,
    row_of_pair: Ints,
    rows: int,
    estimator: Estimator,
    ratios: Floats | None,
    weigh_own_action: bool,
) -> tuple[Moments, Returns]:
    weighted = 0 if ratios is None else episodes.size
    returns = Returns(np.empty(episodes.size), np.empty(weighted), np.empty(weighted))
    moments, visits = no_moments(rows), np.full(rows, -1, _VISITS)
    steps = episodes.pair, episodes.reward, episodes.last.view(np.uint8), episodes.counted
    _fold(*steps, row_of_pair, ratios, weigh_own_action, estimator, moments, visits, returns)
    return moments, returns


@kernel
def _fold(
    pairs: Ints,
    rewards: Floats,
    last: Ints,
    counted: Bools,
    row_of_pair: Ints,
    ratios: Floats | None,
    weigh_own_action: bool,
    estimator: Estimator,
    moments: Moments,
    gathered: Any,
    returns: Returns,
) -> None:
    gamma, every_visit, ordinary = estimator
    episode = len(returns.value)
    gain, ratio, scale = 0.0, 1.0, 0.0
    # One flat loop over all episodes, since a loop for each would mispredict its every end. For
    # the same reason, what carries over from the next step is looked up rather than tested for.
    carried = np.array([1.0, 0.0])
    coming = row_of_pair[pairs[-1]]
    for backwards in range(len(pairs)):
        step = np.uint64(len(pairs) - 1 - backwards)
        # Each row is looked up a step early. Where loads may not pass stores, as in many virtual
        # machines, a store to an address that is still being worked out stalls all that follows.
        place, coming = coming, row_of_pair[pairs[np.uint64(max(len(pairs) - 2 - backwards, 0))]]
        pair, goes_on = pairs[step], carried[last[step]]
        episode -= int(np.int64(last[step]))
        gain = rewards[step] + (gamma * goes_on) * gain
        returns.value[np.uint64(episode)] = value = gain
        weight, weight_scale = 1.0, 0.0
        if ratios is not None:
            later, later_scale = ratio * goes_on + (1 - goes_on), scale * goes_on
            ratio, scale = in_range(later * ratios[pair], later_scale)
            returns.weight[np.uint64(episode)], returns.scale[np.uint64(episode)] = ratio, scale
            weight, weight_scale = (ratio, scale) if weigh_own_action else (later, later_scale)
            if ordinary:
                value *= weight if weight_scale == 0 else weight * 2.0**weight_scale
                weight, weight_scale = 1.0, 0.0
        if not counted[step]:
            continue

        row, visits = moments[place], gathered[place]
        if visits.episode < 0:
            row.center, row.lowest, row.highest = value, np.inf, -np.inf
            visits.episode, visits.x, visits.r, visits.scale = episode, 0, 0, weight_scale
        # Whether a visit is its episode's first here cannot be predicted either. So the visits
        # gathered so far always enter, and count 0 times unless they are a later episode's.
        closed = visits.episode != episode
        _enter(row, visits, closed, ratios is not None, every_visit)
        visits.episode = episode
        x = r = 0.0
        if every_visit:
            x, r = visits.x * carried[np.uint8(closed)], visits.r * carried[np.uint8(closed)]
            if ratios is not None and visits.scale != weight_scale and not closed:
                top = max(visits.scale, weight_scale)
                x, r = x * 2.0 ** (visits.scale - top), r * 2.0 ** (visits.scale - top)
                weight, weight_scale = weight * 2.0 ** (weight_scale - top), top
        visits.value = value
        if every_visit or ratios is not None:
            visits.x, visits.r = x + weight, r + weight * (value - row.center)
            visits.scale = weight_scale

    for i in range(len(moments)):
        row = moments[i]
        if gathered[i].episode >= 0:
            _enter(row, gathered[i], True, ratios is not None, every_visit)
        if not every_visit and ratios is None:
            row.x, row.xx, row.xr = row.episodes, row.episodes, row.r


@inline
def in_range(ratio: float, scale: float) -> tuple[float, float]:
    # Half of all ratios may be 0, so that case must not be a test of its own.
    if min(ratio, _TINY - ratio) > 0:
        return ratio * _HUGE, scale - _SHIFT
    if ratio > _HUGE:
        return ratio * _TINY, scale + _SHIFT
    return ratio, scale


@inline
def _enter(row: Any, visits: Any, counts: bool, weighted: bool, every_visit: bool) -> None:
    """Add one episode's visits to a row's moments, if they count."""
    times = np.float64(counts)
    r = times * (visits.value - row.center)
    if weighted or every_visit:  # otherwise x is 1, and its sums are filled in at the end
        x, r = times * visits.x, times * visits.r
        if weighted and visits.scale != row.scale:
            factor = rescale(row, visits.scale, x > 0)
            x, r = x * factor, r * factor
        row.x, row.xx, row.xr = row.x + x, row.xx + x * x, row.xr + x * r
    row.episodes, row.r, row.rr = row.episodes + times, row.r + r, row.rr + r * r
    lowest, highest = row.lowest, row.highest
    row.lowest = visits.value if (visits.value < lowest) & counts else lowest
    row.highest = visits.value if (visits.value > highest) & counts else highest
