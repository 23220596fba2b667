"""The control learner's table: action values, the greedy policy, and where to look next."""

import numpy as np

from mcdist.arrays import Bools, Floats, Ints, Keys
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

    def __init__(self, width: int, actions: int, minimize: bool, alpha: float | None) -> None:
        self.index, self._actions = Index(width), actions
        self._sign, self._alpha = -1 if minimize else 1, alpha
        self._moments = moments.no_moments(0).reshape(0, actions)
        self._illegal = np.zeros((0, actions), np.bool_)
        self._stepped = np.zeros((0, actions))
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

    def values(self) -> Floats:
        """NaN where an action has not been tried."""
        if self._alpha is None:
            return moments.mean(self.moments)
        return np.where(self.moments["x"] > 0, self._stepped[: len(self)], np.nan)

    def meet(self, keys: Keys, legal: Bools | None = None) -> Ints:
        rows, fit = self.index.add(keys), self.index.fit
        check_size(len(self), self._actions)
        self._moments, self._illegal = fit(self._moments), fit(self._illegal)
        self._stepped, self._greedy = fit(self._stepped), fit(self._greedy, ANY)
        if legal is not None:
            self._illegal[rows] = ~legal
        return rows

    def learn(self, rows: Ints, actions: Ints, returns: Moments, boost: float) -> None:
        """Take in returns, whose weights count 2^boost times over."""
        pairs = rows * self._actions + actions
        if self._alpha is not None:
            stepped = self._stepped.ravel()
            errors = np.nan_to_num(moments.mean(returns)) - stepped[pairs]
            stepped[pairs] += step_size(self._alpha, moments.total_weight(returns)) * errors
        returns["scale"] += boost
        moments.merge(self._moments.ravel(), pairs, returns)

    def improve(self) -> None:
        """Turn greedy. A tie keeps the action in place, so that it cannot close a loop."""
        worth = np.nan_to_num(self._sign * self.values(), nan=-np.inf, neginf=-np.inf)
        states, best = np.arange(len(self)), worth.argmax(axis=1)
        held = np.where(self.greedy == ANY, -np.inf, worth[states, self.greedy])
        with np.errstate(invalid="ignore"):
            better = worth[states, best] - held > _ROUNDING * np.abs(worth[states, best])
        self.greedy[better] = best[better]

    def separations(self) -> Floats:
        """How many standard errors each action lies from the greedy one. It is 0 where too little
        is known, and infinite for the greedy action itself and for illegal ones."""
        values, states = self.values(), np.arange(len(self))
        size = moments.effective_size(self.moments)
        with np.errstate(all="ignore"):
            spread = moments.squared_residuals(self.moments) / self.moments["xx"]
            # An action tried a few times may not have shown its spread, so it borrows its rivals'.
            typical = np.nan_to_num(spread).max(axis=1, keepdims=True)
            variance = (spread * size + typical) / size**2
            gap = np.abs(values - values[states, self.greedy][:, None])
            gap *= gap > _ROUNDING * np.abs(values)
            apart = gap / np.sqrt(variance + variance[states, self.greedy][:, None])
        apart = np.where(self.legal, np.nan_to_num(apart, nan=0, posinf=np.inf), np.inf)
        known = self.greedy != ANY
        apart[states[known], self.greedy[known]] = np.inf
        return apart

    def close_calls(self) -> Bools:
        """The states in which the data cannot separate the greedy action from another."""
        return np.asarray((self.separations() < Z).any(axis=1) & (self.legal.sum(axis=1) > 1))

    def start_chances(self, focus: bool) -> Floats:
        """How often to start with each pair. With `focus`, mostly where the choice is in doubt."""
        even = self.legal / self.legal.sum()
        if not focus:
            return np.asarray(even)
        doubt = 1 / (1 + np.minimum(self.separations(), 1e6) ** 2) * self.legal
        # A comparison needs both of its sides, so the greedy action gets its rivals' doubt.
        doubt[np.arange(len(self)), self.greedy] = np.sqrt((doubt**2).sum(axis=1))
        return np.asarray(_EVENLY * even + (1 - _EVENLY) * doubt / doubt.sum())
