"""The smallest changes that let a greedy policy end.

Where time costs nothing, walking into a wall is worth as much as the best move, so noise may choose
it, and the policy then loops for ever. Which moves lead where is taken from sampled episodes.
"""

import heapq

import numpy as np
import scipy

from mcdist.arrays import Floats, Ints
from mcdist.exact.bellman import Chain
from mcdist.exact.transitions import END

_WELL_TRIED = 20  # times, after which an action is taken to have shown all its ways out


def let_end(greedy: Ints, regret: Floats, moves: tuple[Ints, Ints, Ints, Ints]) -> Ints:
    """`regret` is [states, actions]. `moves` are those seen: each one's state, action, next state
    or `END`, and count. Traps are opened as in Prim's algorithm, the cheapest way out first."""
    state, action, after, count = moves
    states, taken = len(greedy), action == greedy[state]
    may_end = np.bincount(state[taken], count[taken], states) < _WELL_TRIED
    may_end[state[taken & (after == END)]] = True
    goes_on = taken & (after != END)
    edges = scipy.sparse.csr_array(
        (count[goes_on], (state[goes_on], after[goes_on])), (states, states)
    )
    trapped = Chain(edges, np.zeros(states), may_end).trapped()

    ways_out: list[tuple[float, int, int]] = []
    waiting: dict[int, list[tuple[float, int, int]]] = {}  # by the trapped state they lead to
    for move in np.flatnonzero(trapped[state]):
        cost = -1.0 if taken[move] else regret[state[move], action[move]]
        free = after[move] == END or not trapped[after[move]]
        ways = ways_out if free else waiting.setdefault(after[move], [])
        ways.append((cost, state[move], action[move]))
    heapq.heapify(ways_out)
    mended = greedy.copy()
    while ways_out:
        _, freed, way = heapq.heappop(ways_out)
        if trapped[freed]:
            trapped[freed], mended[freed] = False, way
            for each in waiting.pop(freed, ()):
                heapq.heappush(ways_out, each)
    return mended
