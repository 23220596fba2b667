"""The control learner's table: action values, the greedy policy, and where it is in doubt."""

import math
from typing import Any

import numpy as np

from mcdist.arrays import Bools, Floats, Ints, Keys
from mcdist.compiled.kernel import inline, kernel
from mcdist.compiled.memory import borrowed
from mcdist.episodes.policy import ANY
from mcdist.jobs.constant_step import step_size
from mcdist.limits import check_size
from mcdist.stats import moments
from mcdist.stats.estimate import Z
from mcdist.stats.index import Index
from mcdist.stats.moments import Moments, include

_ROUNDING = 1e-12
_CLEARLY = 2.4  # standard errors, at which a tie's weight is below 1 in 255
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
    def pairs(self) -> int:
        return len(self) * self._actions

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
        tables = self.moments, self._fresh, self.values, self.greedy, self.apart
        _improve(*tables, self.sign, self._alpha or 0.0, boost is not None, boost or 0.0)

    def close_calls(self) -> Bools:
        """The states in which the data cannot separate the greedy action from another."""
        return np.asarray(((self.apart < Z) & self.legal).sum(axis=1) > 1)

    def ties(self) -> Ints:
        """How readily to take each action, from 255 for the greedy one down to 0 for one that is
        clearly worse. All 0 in a state that has not been visited."""
        ties = np.empty((len(self), self._actions), np.uint8)
        _tie(self._illegal, self._greedy, self._apart, ties)
        return ties

    def regret(self) -> Floats:
        """How much worse each action seems than the greedy one: infinitely, if it is untried."""
        best = np.take_along_axis(self.values, self.greedy[:, None], axis=1)
        return np.where(self.moments["xx"] > 0, self.sign * (best - self.values), np.inf)

    def start_chances(self, focus: bool) -> Floats:
        """How often to start with each pair. With `focus`, mostly where the choice is in doubt."""
        chances = np.empty((len(self), self._actions), np.float32)
        _focus(self._illegal, self._greedy, self._apart, _EVENLY if focus else 1.0, chances)
        return chances


@kernel
def _improve(
    known: Moments,
    fresh: Moments,
    values: Floats,
    greedy: Ints,
    apart: Floats,
    sign: float,
    alpha: float,
    fading: bool,
    boost: float,
) -> None:
    """One state at a time, so that a large table passes through the cache once."""
    known, fresh, values, apart = borrowed((known, fresh, values, apart))
    for state in range(len(known)):
        if fading:
            _follow_drift(known[state], fresh[state])
        for action in range(known.shape[1]):
            row, new = known[state, action], fresh[state, action]
            if alpha and new.x > 0:
                error = new.center + new.r / new.x - values[state, action]
                values[state, action] += step_size(alpha, new.x * 2.0**new.scale) * error
            new.scale += boost
            include(row, new)
            new.episodes = new.x = new.r = new.xx = new.xr = new.rr = new.scale = 0.0
            if not alpha and row.x > 0:
                values[state, action] = row.center + row.r / row.x
        greedy[state] = _best(known[state], values[state], sign, greedy[state])
        if greedy[state] != ANY:
            _set_apart(known[state], values[state], greedy[state], boost, apart[state])


@inline
def _summary(row: Any) -> tuple[float, float, float]:
    """The mean, the variance of one return, and the effective number of returns."""
    shift = row.r / row.x
    spread = max(row.rr - 2 * shift * row.xr + shift * shift * row.xx, 0.0) / row.xx
    return row.center + shift, spread, row.x * row.x / row.xx


@inline
def _follow_drift(known: Moments, fresh: Moments) -> None:
    """Move a state's old returns by as much as its new ones differ from them.

    As the policy improves, all of a state's returns rise together, and an action would look better
    only for having been tried more lately. The move is shrunk as James and Stein would, to nothing
    if noise explains it.
    """
    weight = moved = noise = 0.0
    for action in range(len(known)):
        if known[action].xx > 0 and fresh[action].xx > 0:
            before, spread, earlier = _summary(known[action])
            now, new_spread, recent = _summary(fresh[action])
            shared = earlier * recent / (earlier + recent)
            weight, moved = weight + shared, moved + shared * (now - before)
            noise += shared * max(spread, new_spread)
    if moved * moved > noise:
        drift = moved / weight * (1 - noise / (moved * moved))
        for action in range(len(known)):
            known[action].center += drift


@inline
def _best(known: Moments, values: Floats, sign: float, best: int) -> int:
    """A tie keeps the action in place, so that it cannot close a loop."""
    for action in range(len(known)):
        if known[action].xx > 0 and (best == ANY or sign * _gap(values[action], values[best]) > 0):
            best = action
    return best


@inline
def _set_apart(known: Moments, values: Floats, best: int, boost: float, apart: Floats) -> None:
    widest = 0.0
    for action in range(len(known)):
        if known[action].xx > 0:
            widest = max(widest, _summary(known[action])[1])
    of_best = _variance(known[best], widest, boost)
    for action in range(len(known)):
        if known[action].xx > 0:
            variance = _variance(known[action], widest, boost) + of_best
            apart[action] = abs(_gap(values[action], values[best])) / math.sqrt(variance + 1e-300)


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


@kernel
def _tie(illegal: Bools, greedy: Ints, apart: Floats, ties: Ints) -> None:
    for state in range(len(ties)):
        for action in range(ties.shape[1]):
            distance = apart[state, action]
            tied = distance < _CLEARLY and greedy[state] != ANY and not illegal[state, action]
            ties[state, action] = 255 * math.exp(-distance * distance) if tied else 0


@kernel
def _focus(illegal: Bools, greedy: Ints, apart: Floats, evenly: float, chances: Floats) -> None:
    legal, all_doubt = 0, 0.0
    for state in range(len(chances)):
        squares = 0.0
        for action in range(chances.shape[1]):
            is_rival = action != greedy[state] and not illegal[state, action]
            chances[state, action] = doubt = is_rival / (1 + min(apart[state, action], 1e3) ** 2)
            squares, all_doubt = squares + doubt * doubt, all_doubt + doubt
            legal += not illegal[state, action]
        if greedy[state] != ANY:  # a comparison needs both sides, so this gets its rivals' doubt
            chances[state, greedy[state]] = doubt = math.sqrt(squares) + 1e-9
            all_doubt += doubt
    for state in range(len(chances)):
        for action in range(chances.shape[1]):
            even = (not illegal[state, action]) * (evenly / legal)
            chances[state, action] = even + chances[state, action] * ((1 - evenly) / all_doubt)
