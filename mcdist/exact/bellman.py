"""The Bellman equations of a transition table, solved as sparse linear systems.

    a policy's value     v = r + γPv
    the optimum          policy iteration: solve for v, then take the best action under it

At gamma 1 a value exists only where the episode is sure to end, and is NaN elsewhere. The optimum
is then the best among the policies that end.
"""

from typing import Any

import numpy as np
import scipy  # which loads its parts on first use

from mcdist.arrays import Bools, Floats, Ints
from mcdist.errors import InputError
from mcdist.exact.transitions import END, Transitions

_TIE = 1e-10  # relative to the values: smaller gains are rounding
_ALWAYS_FACTORED = 2000


class Chain:
    """What remains of a model once its policy is fixed."""

    def __init__(self, moves: Any, reward: Floats, may_end: Bools) -> None:
        self.moves, self.reward, self.may_end = moves, reward, may_end

    def reachable(self, start: Floats) -> Bools:
        return _flood(self.moves, start > 0) >= 0

    def leading_to(self, states: Bools) -> Bools:
        return _flood(self.moves.T, states) >= 0

    def endless(self) -> Bools:
        """The states from which an episode may go on for ever."""
        return self.leading_to(self.trapped())

    def trapped(self) -> Bools:
        """The states from which it always does."""
        return ~self.leading_to(self.may_end)

    def values(self, gamma: float, guess: Floats | None = None) -> Floats:
        if gamma < 1:
            return _solve(gamma * self.moves, self.reward, guess)
        ends = np.flatnonzero(~self.endless())
        values = np.full(len(self.reward), np.nan)
        if len(ends):
            known = None if guess is None else np.nan_to_num(guess[ends])
            values[ends] = _solve(self.moves[ends][:, ends], self.reward[ends], known)
        return values

    def values_within(self, steps: int, gamma: float) -> Floats:
        values = np.zeros(len(self.reward))
        for _ in range(steps):
            values, before = self.reward + gamma * (self.moves @ values), values
            if np.array_equal(values, before):
                break
        return values

    def stationary(self) -> Floats | None:
        """The long-run share of time in each state, if that does not depend on the start."""
        _, group = scipy.sparse.csgraph.connected_components(self.moves, connection="strong")
        origin, target = self.moves.nonzero()
        closed = np.setdiff1d(group, group[origin[group[origin] != group[target]]])
        if len(closed) != 1 or self.may_end.any():
            return None
        # Shares are proportional to the visits between two returns to any one recurrent state.
        home = np.arange(len(group)) == np.argmax(group == closed[0])
        visits = _solve(scipy.sparse.diags_array(1.0 * ~home) @ self.moves.T, 1.0 * home, None)
        return np.asarray(visits / visits.sum())


class Bellman:
    def __init__(self, table: Transitions) -> None:
        self.legal = table.legal
        pair, goes_on = table.pair, table.next_state != END
        self._reward = np.bincount(pair, table.chance * table.reward, self.legal.size)
        self._may_end = np.bincount(pair[~goes_on], minlength=self.legal.size) > 0
        entries = table.chance[goes_on], (pair[goes_on], table.next_state[goes_on])
        self._moves = scipy.sparse.csr_array(entries, shape=(self.legal.size, table.states))

    def chain(self, chances: Floats) -> Chain:
        """`chances` is the policy, as [states, actions]."""
        states, actions = chances.shape
        pairs = np.flatnonzero(chances)
        entries = chances.ravel()[pairs], (pairs // actions, pairs)
        policy = scipy.sparse.csr_array(entries, shape=(states, chances.size))
        return Chain(policy @ self._moves, policy @ self._reward, policy @ self._may_end > 0)

    def action_values(self, values: Floats, gamma: float) -> Floats:
        """Q as [states, actions], with NaN where an action is illegal or may never end."""
        q = self._reward + gamma * (self._moves @ values)
        return np.where(self.legal, q.reshape(self.legal.shape), np.nan)

    def optimum(self, gamma: float, minimize: bool) -> tuple[Ints, Floats]:
        """The best action in each state, and the optimal values."""
        sign, states = -1 if minimize else 1, np.arange(len(self.legal))
        actions, values = self._heading_for_the_end(gamma), None
        while True:
            chosen = actions[:, None] == range(self.legal.shape[1])
            before, values = values, self.chain(1.0 * chosen).values(gamma, values)
            if before is not None and (np.isnan(values) & ~np.isnan(before)).any():
                raise InputError(
                    "At gamma 1 there is no optimum: some loop earns more with every turn. "
                    "Use a --gamma below 1."
                )
            q = np.nan_to_num(sign * self.action_values(values, gamma), nan=-np.inf)
            # Only a strict gain changes an action, so that a tie never closes a loop.
            margin = _TIE * np.nanmax(np.abs(values), initial=0)
            better = q.max(axis=1) > q[states, actions] + margin
            if not better.any():
                return actions, values
            actions = np.where(better, q.argmax(axis=1), actions)

    def _heading_for_the_end(self, gamma: float) -> Ints:
        """A first policy: one that is sure to end from every state where some policy is."""
        allowed, width = self.legal, self.legal.shape[1]
        while True:
            chain = self.chain(1.0 * allowed)
            toward = _flood(chain.moves.T, chain.may_end)
            risky = (self._moves @ (toward < 0) > 0).reshape(allowed.shape) & allowed
            if gamma < 1 or not risky.any():
                break
            allowed = allowed & ~risky
        pair, target = self._moves.nonzero()
        advances = self._may_end.copy()
        advances[pair[target == toward[pair // width]]] = True
        return np.asarray((1 * self.legal + (advances.reshape(allowed.shape) & allowed)).argmax(1))


def _flood(edges: Any, sources: Bools) -> Ints:
    """For each node, the one before it on a shortest way from a source; negative if there is none.
    A source gets the number of nodes."""
    nodes, (origin, target), first = len(sources), edges.nonzero(), np.flatnonzero(sources)
    origin, target = np.append(origin, np.full(len(first), nodes)), np.append(target, first)
    graph = scipy.sparse.csr_array(
        (np.ones(len(origin)), (origin, target)), shape=(nodes + 1, nodes + 1)
    )
    return np.asarray(scipy.sparse.csgraph.breadth_first_order(graph, nodes)[1][:nodes])


def _solve(moves: Any, constant: Floats, guess: Floats | None) -> Floats:
    """x = constant + moves · x.

    Factors of a large, well-mixed chain fill in until they are dense, but iteration converges on
    it at once. Where iteration stalls, the chain is thin, like a grid, and its factors are small.
    """
    system = scipy.sparse.eye_array(len(constant), format="csr") - moves
    if len(constant) > _ALWAYS_FACTORED:
        with np.errstate(all="ignore"):
            x, _ = scipy.sparse.linalg.bicgstab(system, constant, guess, rtol=1e-14, maxiter=500)
            if np.abs(system @ x - constant).max() <= 1e-13 * np.abs(x).max():
                return np.asarray(x)
    return np.atleast_1d(scipy.sparse.linalg.spsolve(scipy.sparse.csc_array(system), constant))
