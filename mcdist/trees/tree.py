"""A search tree as arrays, and what is done to it whatever the game.

A node is a position, and its edges are its moves, which hold the statistics. Nodes are found by a
hash of the position and its ply. So a move that involves chance has as many successors as it needs,
two orders of the same moves share one node, and no path can loop.

UCT takes the edge with the highest

    value + C · σ · √(ln N / n)

where the node has N visits and the edge n, and σ is the highest standard deviation so far of the
returns at the root, so that C suits rewards of any size. The counts change only when a simulation
backs up through the node, so the choice is made there and then. The choices of all levels then
overlap in the processor, where on the way down each would have to wait for the one before. And
since one more visit hardly moves the score of an edge that has thousands, a choice stands until
they have grown by a share.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mcdist.arrays import Floats, Ints, record
from mcdist.compiled.kernel import inline, kernel
from mcdist.compiled.memory import borrowed
from mcdist.stats.index import ABSENT, HashTable, locate

# An edge's child is a node, or one of these.
UNLINKED, CHANCE = -1, -2
# What is proven of a node: nothing, some of its moves, or its value.
OPEN, FLOORED, SOLVED = range(3)
# An edge's doubt is 1/√n, or one of these, which settle the choice whatever the values are.
UNTRIED, PROVEN = 1e30, -1e30
NEVER = 2**62  # in `Tree.played`

NODE = record(
    first="u4",  # its edges
    count="u2",
    player="u1",
    proof="u1",
    visits="u4",
    ply="u4",
    choice="u4",  # the edge to take next
    patience="u4",  # the further visits for which that choice stands
    action="u4",  # these two repeat the chosen edge's, to spare the way down a wait for memory
    child="i4",
)
EDGE = record(value="f8", doubt="f4", visits="u4", child="i4", action="u4")
LATER = record(value="f4", visits="f4")

_LOG_PER_BIT, _BITS_OF_ONE = math.log(2) / 2**23, 127 << 23
_LEAST_BONUS = 1e-9  # while all returns are equal, this spreads the visits evenly
_REVISIT_EVERY = 16
_LATER_PRIOR = 8.0  # visits, of value 0


class Tree(NamedTuple):
    table: HashTable  # from a position's hash to its node
    nodes: Any  # [nodes] NODE
    floors: Floats  # [nodes, players] the returns of the mover's best proven move
    edges: Any  # [edges] EDGE; those of a node lie together
    later: Any  # [edges] LATER: the return when the move was played here or further on (RAVE)
    edges_used: Ints  # [1]
    spread: Floats  # [4] of the root's returns: count, mean, squared deviations, highest variance
    # The present simulation:
    path: Ints  # [depth] nodes
    rewards: Floats  # [depth, players] on leaving each
    returns: Floats  # [players] from the end of the path on
    played: Ints  # [actions] when each was first played, times the players, plus by whom
    moves: Ints  # [actions] room to list a node's moves


class Tuning(NamedTuple):
    exploration: float
    gamma: float
    horizon: int  # steps from the root
    best_return: float
    rave_visits: float  # 0 for none
    expand_at: int  # the visits that an edge needs before its position gets a node
    patience: float  # a chosen edge is kept until its visits have grown by this share
    knowledge: bool  # whether to use the game's `playout_move` and `worth_trying`
    transpositions: bool
    proofs: bool


@kernel
def find(given: Tree, key: int) -> int:
    return int(locate(borrowed(given).table, (key,), False))


@kernel
def add(given: Tree, key: int, ply: int, player: int, count: int, rave: bool) -> int:
    """A node for the first `count` of `tree.moves`, or `ABSENT` if the tree is full."""
    tree = borrowed(given)
    first = tree.edges_used[0]
    if first + count > len(tree.edges) or tree.table.size[0] == len(tree.nodes):
        return ABSENT
    number = int(locate(tree.table, (key,), True))
    node, tree.edges_used[0] = tree.nodes[number], first + count
    node.first, node.count, node.choice, node.visits = first, count, first, 0
    node.ply, node.player, node.proof, node.patience = ply, player, OPEN, 0
    node.action, node.child = tree.moves[0], UNLINKED
    for place in range(count):
        edge = tree.edges[np.uint32(first + place)]
        edge.value, edge.doubt, edge.visits = 0.0, 1.0 if rave else UNTRIED, 0
        edge.child, edge.action = UNLINKED, tree.moves[place]
        if rave:
            later = tree.later[np.uint32(first + place)]
            later.value, later.visits = 0.0, _LATER_PRIOR
    return number


@kernel
def back_up(given: Tree, tuning: Tuning, depth: int, exact: bool, players: tuple[int, ...]) -> None:
    """Carry `tree.returns` up the path. They are `exact` if no playout or chance had a part.

    `players` is a tuple so that its length is known when this is compiled.
    """
    tree, exact = borrowed(given), exact and tuning.proofs
    returns, spread = tree.returns, tree.spread
    bonus = max(tuning.exploration * math.sqrt(spread[3]), _LEAST_BONUS)
    for climbed in range(depth):
        level = np.uint32(depth - 1 - climbed)
        number = tree.path[level]
        node = tree.nodes[number]
        edge = tree.edges[node.choice]
        for player in range(len(players)):
            returns[player] = tree.rewards[level, player] + tuning.gamma * returns[player]
        gain = returns[node.player]
        node.visits += 1
        edge.visits += 1
        edge.value += (gain - edge.value) / edge.visits

        if exact and edge.child != CHANCE:
            _prove(tree.edges, node, tree.floors[number], returns, tuning.best_return)
        exact = node.proof == SOLVED
        # Proven moves are not played again, but the mover could always fall back on the best.
        if node.proof != OPEN and (exact or edge.value < tree.floors[number, node.player]):
            for player in range(len(players)):
                returns[player] = tree.floors[number, player]

        if node.patience:
            node.patience -= 1
        else:
            _choose(tree, tuning, node, bonus, gain, len(players))
    for player in range(len(players)):
        spread[0], deviation = spread[0] + 1, returns[player] - spread[1]
        spread[1] += deviation / spread[0]
        spread[2] += deviation * (returns[player] - spread[1])
    spread[3] = max(spread[3], spread[2] / spread[0])
    _revisit(tree.edges, tree.nodes[tree.path[0]])


@inline
def _revisit(edges: Any, root: Any) -> None:
    """Give each of the root's moves about √N / moves visits at least. While a move's good outcomes
    are unseen, σ does not know of them, and the bonus alone might never try it again."""
    if root.visits % _REVISIT_EVERY:
        return
    for number in range(root.first, root.first + root.count):
        edge = edges[number]
        if edge.doubt > 0 and (np.float64(edge.visits) * root.count) ** 2 < root.visits:
            root.choice, root.action, root.child, root.patience = number, edge.action, edge.child, 0


@inline
def _choose(tree: Tree, tuning: Tuning, node: Any, bonus: float, gain: float, players: int) -> None:
    edge, weight = tree.edges[node.choice], bonus * math.sqrt(_log(node.visits + 1))
    if edge.doubt > 0:
        edge.doubt = 1 / math.sqrt(np.float32(edge.visits))
    if tuning.rave_visits:
        tree.played[edge.action] = node.player
        node.choice = _best_by_rave(tree, tuning, node, weight, gain, players)
    else:
        node.choice = _best(tree.edges, node, weight)
    edge = tree.edges[node.choice]
    node.action, node.child, node.patience = edge.action, edge.child, edge.visits * tuning.patience


@inline
def _best(edges: Any, node: Any, weight: float) -> Any:
    best, highest = node.first, -math.inf
    for place in range(node.count):
        number = np.uint32(node.first + place)
        score = edges[number].value + weight * edges[number].doubt
        best = number if score > highest else best
        highest = score if score > highest else highest
    return best


@inline
def _best_by_rave(
    tree: Tree, tuning: Tuning, node: Any, weight: float, gain: float, players: int
) -> Any:
    """Credit each move that the mover went on to play, and choose as Gelly and Silver do: by a
    blend that begins with those many biased returns, and shifts to the move's own."""
    best, highest, fading = node.first, -math.inf, 1 / tuning.rave_visits
    for place in range(node.count):
        number = np.uint32(node.first + place)
        edge, later = tree.edges[number], tree.later[number]
        when = tree.played[edge.action]
        credited = (when != NEVER) & (when % players == node.player)
        later.visits += credited
        later.value += credited * (gain - later.value) / later.visits
        blend = later.visits / (later.visits + edge.visits * (1 + later.visits * fading))
        score = edge.value + blend * (later.value - edge.value) + weight * edge.doubt
        if score > highest:
            best, highest = number, score
    return best


@inline
def _prove(edges: Any, node: Any, floor: Floats, returns: Floats, best_return: float) -> None:
    """The node's chosen move is worth just what came back. With that the node is solved, if no
    move could be better or none is left in doubt."""
    edge = edges[node.choice]
    edge.value, edge.doubt, node.patience = returns[node.player], PROVEN, 0
    if node.proof == OPEN or edge.value > floor[node.player]:
        for player in range(len(floor)):
            floor[player] = returns[player]
    proven = 0
    for other in range(node.first, node.first + node.count):
        proven += edges[other].doubt < 0
    solved = proven == node.count or floor[node.player] >= best_return
    node.proof = SOLVED if solved else FLOORED


@inline
def _log(count: int) -> Any:
    """Within 0.06 of the logarithm, which a float's exponent and mantissa nearly spell out."""
    return (np.float32(count).view(np.int32) - _BITS_OF_ONE) * _LOG_PER_BIT
