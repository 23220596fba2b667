"""The four steps of a simulation. They run compiled for a compiled game, and as they stand for any
other, with only the tree's own operations compiled."""

from typing import Any

import numpy as np

from mcdist.compiled.kernel import inline, kernel
from mcdist.compiled.memory import borrowed, prefetch
from mcdist.compiled.states import digest, floats, renewed
from mcdist.compiled.stream import Stream, draws, open_stream, save_stream
from mcdist.stats.index import ABSENT
from mcdist.trees.tree import CHANCE, NEVER, SOLVED, UNLINKED, Tree, Tuning, add, back_up, find

GAME_METHODS = (
    *("turn", "step", "identity", "legal_moves"),
    *("random_move", "playout_move", "worth_trying"),
)
_SMALL_TREE = 2048  # simulations; so few nodes fit the cache, and each is worth having


@kernel
def grow(
    bound: Any,
    given: Tree,
    tuning: Tuning,
    position: tuple[Any, Any, int],
    players: tuple[int, ...],
    simulations: int,
    sources: tuple[np.random.Generator, np.random.Generator],
) -> tuple[int, int, bool]:
    """`position` is the root's state, a copy of it, and its ply. Returns the root, the simulations
    that ran before it was solved, and whether a playout was cut at the horizon."""
    game, tree, (start, spare, ply) = borrowed(bound), borrowed(given), borrowed(position)
    rng, dice, cut = open_stream(sources[0]), open_stream(sources[1]), False
    root = _root(game, tree, tuning, start, ply, dice)

    done = 0
    while done < simulations and tree.nodes[root].proof != SOLVED:
        _forget_last(tree, tuning, players)
        state = renewed(game, start, spare)
        state, depth, known = _select(game, tree, tuning, root, state, ply, rng, dice)
        if not known:
            cut |= _play_out(game, tree, tuning, state, depth, rng)
        back_up(tree, tuning, depth, known, players)
        save_stream(rng, sources[0])  # so that Python can repeat a simulation that fails
        done += 1
    save_stream(dice, sources[1])
    return root, done, cut


@inline
def _root(game: Any, tree: Tree, tuning: Tuning, state: Any, ply: int, dice: Stream) -> int:
    """All its moves are tried. From a helper, `_node` is compiled once for this and `_select`."""
    return _node(game, tree, tuning, state, ply, ply, False, dice)


@inline
def _forget_last(tree: Tree, tuning: Tuning, players: tuple[int, ...]) -> None:
    for player in range(len(players)):
        tree.returns[player] = 0.0
    for action in range(len(tree.played) if tuning.rave_visits else 0):
        tree.played[action] = NEVER


@inline
def _select(
    game: Any, tree: Tree, tuning: Tuning, root: int, state: Any, ply: int, rng: Any, dice: Any
) -> tuple[Any, int, bool]:
    """Go down to the tree's edge. Returns the state there, its depth, and whether its value is
    known, which is then in `tree.returns`."""
    number, depth = root, 0
    expand_at = min(tuning.expand_at, 1 + int(tree.nodes[root].visits) // _SMALL_TREE)
    while True:
        node = tree.nodes[np.uint32(number)]
        prefetch(tree.edges, node.choice)
        before = draws(rng) if node.child == UNLINKED else 0
        state, given, done = game.step(state, int(np.int64(node.action)), rng)
        tree.path[depth], rewards = number, floats(given)
        for player in range(len(rewards)):
            tree.rewards[depth, player] = rewards[player]
        depth += 1
        if node.child == UNLINKED and draws(rng) != before:
            node.child = tree.edges[node.choice].child = CHANCE
        if done or depth == tuning.horizon:
            return state, depth, True
        if depth == len(tree.path):
            return state, depth, False

        number = node.child
        if number < 0:
            if tree.edges[node.choice].visits < expand_at:
                return state, depth, False
            salt = ply + depth if tuning.transpositions else -1 - int(node.choice)
            number = _node(game, tree, tuning, state, salt, ply + depth, tuning.knowledge, dice)
            if number == ABSENT:
                return state, depth, False
            if node.child == UNLINKED:
                node.child = tree.edges[node.choice].child = number
        if tree.nodes[np.uint32(number)].proof == SOLVED:
            for player in range(len(rewards)):
                tree.returns[player] = tree.floors[number, player]
            return state, depth, True


@inline
def _node(
    game: Any, tree: Tree, tuning: Tuning, state: Any, salt: int, ply: int, prune: bool, dice: Any
) -> int:
    """The state's node. A new one has its moves in random order. `ABSENT` if the tree is full."""
    key = digest(game.identity(state), salt)
    number = find(tree, key)
    if number != ABSENT:
        return number
    moves, count, player = tree.moves, 0, game.turn(state)
    for place in range(game.legal_moves(state, moves)):
        action = moves[place]
        if not prune or game.worth_trying(state, int(action)):
            other = dice.integers(count + 1)
            moves[count], moves[other] = moves[other], action
            count += 1
    if not count:
        raise ValueError("no move is legal and worth trying, though the game has not ended")
    if not 0 <= player < len(tree.returns):
        raise ValueError("turn() must give a player's number, from 0")
    return add(tree, key, ply, int(player), count, tuning.rave_visits > 0)


@inline
def _play_out(game: Any, tree: Tree, tuning: Tuning, state: Any, depth: int, rng: Stream) -> bool:
    """Play to the end, adding up `tree.returns`. Returns whether the horizon came first."""
    discount = 1.0
    for step in range(depth, tuning.horizon):
        action = game.playout_move(state, rng) if tuning.knowledge else game.random_move(state, rng)
        if tuning.rave_visits and 0 <= action < len(tree.played):
            when = step * len(tree.returns) + game.turn(state)
            tree.played[action] = min(tree.played[action], when)
        state, given, done = game.step(state, action, rng)
        rewards = floats(given)
        for player in range(len(rewards)):
            if rewards[player]:
                tree.returns[player] += discount * rewards[player]
        if done:
            return False
        discount *= tuning.gamma
    return True
