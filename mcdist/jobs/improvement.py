"""The control learner's table: action values, the greedy policy, and where it is in doubt."""

from typing import Any

import numpy as np

from mcdist.arrays import Bools, Floats, Ints, Keys
from mcdist.compiled.kernel import inline, kernel
from mcdist.episodes.policy import ANY
from mcdist.jobs.updates import step_size
from mcdist.limits import check_size
from mcdist.stats import moments
from mcdist.stats.estimate import Z
from mcdist.stats.index import Index
from mcdist.stats.moments import Moments

_ROUNDING = 1e-12
_EVENLY = 0.25  # the share of exploring starts that goes to all pairs alike


class ActionValues:
    """Q for each observation that has been met, as [states, actions]."""

    KEPT = ("index", "_moments", "_fresh", "_illegal", "_values", "_apart", "_greedy")

    def __init__(self, width: int, actions: int, minimize: bool, alpha: float | None) -> None:
        self.index, self._actions = Index(width), actions
        self.sign, self._alpha = -1.0 if minimize else 1.0, alpha
        self._moments = self._fresh = moments.no_moments(0).reshape(0, actions)
        self._illegal = np.zeros((0, actions), np.bool_)
        self._values = self._apart = np.zeros((0, actions))
        self._greedy = np.zeros(0, np.int32)
        self.meet(self.index.keys)

    def __len__(self) -> int:
        return len(self.index)

    @property
    def moments(self) -> Moments:
        return self._moments[: len(self)]

    @property
    def legal(self) -> Bools:
        """In a state that has not been visited, every action may be."""
        return ~self._illegal[: len(self)]

    @property
    def greedy(self) -> Ints:
        """`ANY` where no action has a value yet."""
        return self._greedy[: len(self)]

    @property
    def values(self) -> Floats:
        """0 where an action has not been tried."""
        return self._values[: len(self)]

    @property
    def apart(self) -> Floats:
        """How many standard errors each action lies from the greedy one: 0 if it is untried."""
        return self._apart[: len(self)]

    def meet(self, keys: Keys, legal: Bools | None = None) -> Ints:
        rows, fit = self.index.add(keys), self.index.fit
        check_size(len(self), self._actions)
        self._moments, self._fresh = fit(self._moments), fit(self._fresh)
        self._values, self._apart = fit(self._values), fit(self._apart)
        self._illegal, self._greedy = fit(self._illegal), fit(self._greedy, ANY)
        if legal is not None:
            self._illegal[rows] = ~legal
        return rows

    def gather(self, rows: Ints, actions: Ints, returns: Moments) -> None:
        """Keep a batch's returns until the round ends."""
        moments.merge(self._fresh.ravel(), rows * self._actions + actions, returns)

    def improve(self, boost: float | None) -> None:
        """End a round: take in its returns, and turn greedy.

        The round's weights count 2^boost times over. Without a boost, the average is plain.
        """
        fresh = self._fresh[: len(self)]
        if self._alpha is not None:
            errors = np.nan_to_num(moments.mean(fresh)) - self.values
            self.values[:] += step_size(self._alpha, moments.total_weight(fresh)) * errors
        if boost is not None:
            _follow_drift(self.moments, fresh)
            fresh["scale"] += boost
        moments.add_to(self.moments.ravel(), fresh.ravel())
        fresh.view(np.float64)[:] = 0
        if self._alpha is None:
            self.values[:] = np.nan_to_num(moments.mean(self.moments))
        _turn_greedy(self.moments, self.values, self.sign, boost or 0.0, self.greedy, self.apart)

    def close_calls(self) -> Bools:
        """The states in which the data cannot separate the greedy action from another."""
        return np.asarray(((self.apart < Z) & self.legal).sum(axis=1) > 1)

    def ties(self) -> Ints:
        """How readily to take each action, from 255 for the greedy one down to 0 for one that is
        clearly worse. All 0 in a state that has not been visited."""
        known = self.legal & (self.greedy != ANY)[:, None]
        return np.asarray(255 * np.exp(-(np.minimum(self.apart, 10) ** 2)) * known, np.uint8)

    def regret(self) -> Floats:
        """How much worse each action seems than the greedy one: infinitely, if it is untried."""
        best = np.take_along_axis(self.values, self.greedy[:, None], axis=1)
        return np.where(self.moments["xx"] > 0, self.sign * (best - self.values), np.inf)

    def start_chances(self, focus: bool) -> Floats:
        """How often to start with each pair. With `focus`, mostly where the choice is in doubt."""
        even = self.legal / self.legal.sum()
        if not focus:
            return np.asarray(even)
        doubt = self.legal / (1 + np.minimum(self.apart, 1e3) ** 2)
        # A comparison needs both of its sides, so the greedy action gets its rivals' doubt.
        greedy = np.flatnonzero(self.greedy != ANY), self.greedy[self.greedy != ANY]
        doubt[greedy] = 0
        doubt[greedy] = np.sqrt((doubt**2).sum(axis=1))[greedy[0]] + 1e-9
        return np.asarray(_EVENLY * even + (1 - _EVENLY) * doubt / doubt.sum())


@inline
def _summary(row: Any) -> tuple[float, float, float]:
    """The mean, the variance of one return, and the effective number of returns."""
    shift = row.r / row.x
    spread = max(row.rr - 2 * shift * row.xr + shift * shift * row.xx, 0.0) / row.xx
    return row.center + shift, spread, row.x * row.x / row.xx


@kernel
def _follow_drift(known: Moments, fresh: Moments) -> None:
    """Move each state's old returns by as much as its new ones differ from them.

    As the policy improves, all of a state's returns rise together, and an action would look better
    only for having been tried more lately. The move is shrunk as James and Stein would, to nothing
    if noise explains it.
    """
    for state in range(len(known)):
        weight = moved = noise = 0.0
        for action in range(known.shape[1]):
            if known[state, action].xx > 0 and fresh[state, action].xx > 0:
                before, spread, earlier = _summary(known[state, action])
                now, new_spread, recent = _summary(fresh[state, action])
                shared = earlier * recent / (earlier + recent)
                weight, moved = weight + shared, moved + shared * (now - before)
                noise += shared * max(spread, new_spread)
        if moved * moved > noise:
            drift = moved / weight * (1 - noise / (moved * moved))
            for action in range(known.shape[1]):
                known[state, action].center += drift


@kernel
def _turn_greedy(
    known: Moments, values: Floats, sign: float, boost: float, greedy: Ints, apart: Floats
) -> None:
    for state in range(len(known)):
        best, widest = greedy[state], 0.0
        for action in range(known.shape[1]):
            if known[state, action].xx > 0:
                widest = max(widest, _summary(known[state, action])[1])
                # A tie keeps the action in place, so that it cannot close a loop.
                if best == ANY or sign * _gap(values[state, action], values[state, best]) > 0:
                    best = action
        greedy[state] = best
        for action in range(known.shape[1]):
            if known[state, action].xx > 0:
                gap = abs(_gap(values[state, action], values[state, best]))
                variance = _variance(known[state, action], widest, boost) + _variance(
                    known[state, best], widest, boost
                )
                apart[state, action] = gap / np.sqrt(variance + 1e-300)


@inline
def _gap(value: float, other: float) -> float:
    return value - other if abs(value - other) > _ROUNDING * abs(other) else 0.0


@inline
def _variance(row: Any, widest: float, boost: float) -> float:
    """Of the mean. An action tried a few times may not have shown its spread, so it counts as
    having had one more return, as spread out as its rivals'."""
    _, spread, size = _summary(row)
    size = min(size, 2 * row.x * 2.0 ** (row.scale - boost) + 1e-9)  # what has faded is in doubt
    return (spread * size + widest) / (size * size)
