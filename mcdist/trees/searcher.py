"""Owns one tree: sizes it, grows it within a budget, reads its root, and keeps it between moves."""

import math
import time
from typing import Any

import numpy as np

from mcdist.compiled.kernel import interpreted
from mcdist.compiled.runner import UNCOMPILED, Runner
from mcdist.compiled.states import plain
from mcdist.compiled.stream import generator
from mcdist.errors import ENDLESS_ADVICE, EndlessError, RunError
from mcdist.games.referee import Position, Referee
from mcdist.limits import MAX_TREE_SIMULATIONS
from mcdist.stats.index import Index
from mcdist.trees.grow import GAME_METHODS, grow
from mcdist.trees.roots import Root, best_move
from mcdist.trees.settings import Settings
from mcdist.trees.tree import CHANCE, EDGE, LATER, NODE, SOLVED, UNLINKED, Tree
from mcdist.usercode import blamed

_DEEPEST = 1024
_LONGEST_LINE = 20
_INDEX_BYTES = 48  # for a node, at the worst moment of the index's growth
_LONGEST_CALL = 0.05  # seconds; the clock and Ctrl-C are heeded only between calls


class Searcher:
    def __init__(
        self, referee: Referee, settings: Settings, megabytes: float, compiled: bool = True
    ) -> None:
        self._referee, self._settings, self._megabytes = referee, settings, megabytes
        self._tuning, game = settings.tuning(referee), referee.game
        self._runner = Runner(
            game, GAME_METHODS, compiled and game.compiled, referee.name, UNCOMPILED
        )
        self._warm = False
        self._index, rave = Index(1), self._tuning.rave_visits > 0
        width, players, actions = referee.shape.width, game.players, game.action_count
        edge_bytes = EDGE.itemsize + LATER.itemsize * rave
        node_bytes = NODE.itemsize + _INDEX_BYTES + 8 * players + width * edge_bytes
        nodes = max(int(megabytes * 2**20 / node_bytes), 2)
        edges = nodes * width + 2 * actions
        self._tree = Tree(  # memory that is never written is never paged in
            table=self._index.table,
            nodes=np.empty(nodes, NODE),
            floors=np.empty((nodes, players)),
            edges=np.empty(edges, EDGE),
            later=np.empty(edges * rave, LATER),
            edges_used=np.zeros(1, np.int64),
            spread=np.zeros(4),
            path=np.empty(_DEEPEST, np.uint32),
            rewards=np.empty((_DEEPEST, players)),
            returns=np.empty(players),
            played=np.empty(actions, np.int64),
            moves=np.empty(actions, np.int64),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, (self._referee, self._settings, self._megabytes)

    def warm(self, position: Position) -> None:
        """Compile now, so that it is neither on the clock nor done by every worker."""
        self.search(position, (0,), 1, None)
        self.clear()

    def clear(self) -> None:
        self._index = Index(1)
        self._tree.edges_used[0] = self._tree.spread[:] = 0

    def search(
        self,
        position: Position,
        stream: tuple[int, ...],
        simulations: int | None,
        seconds: float | None,
    ) -> Root:
        """Search on from what the tree already holds. `stream` is the seed and a path under it."""
        if seconds is not None and not self._warm:
            self.warm(position)
        began, game, self._warm = time.perf_counter(), self._referee.game, True
        self._make_room(position.ply)
        state = position.state
        start = state, plain(state) if game.compiled else state, position.ply
        sources = generator(*stream, 0), generator(*stream, 1)
        budget, done, size = simulations or MAX_TREE_SIMULATIONS, 0, 1
        while True:
            called = time.perf_counter()
            with blamed(f"{self._referee.name}, with seed {stream[0]},"):
                root, ran = self._grow(start, min(size, budget - done), sources)
            now, done = time.perf_counter(), done + ran
            left = math.inf if seconds is None else began + seconds - now
            if done == budget or left <= 0 or self._tree.nodes[root].proof == SOLVED:
                return self._read(root, done)
            affordable = ran / (now - called) * min(left / 2, _LONGEST_CALL)
            size = max(int(min(affordable, 16 * size)), 1)

    def _grow(self, start: Any, simulations: int, sources: Any) -> tuple[int, int]:
        self._index.reserve(min(len(self._index) + simulations, len(self._tree.nodes)) + 1)
        tree = self._tree = self._tree._replace(table=self._index.table)
        players = tuple(range(self._referee.game.players))
        arguments = tree, self._tuning, start, players, simulations, sources
        root, ran, cut = self._runner.run(
            lambda bound: grow(bound, *arguments), lambda game: interpreted(grow)(game, *arguments)
        )
        name, horizon = self._referee.name, self._tuning.horizon
        if cut and self._settings.must_end(self._referee):
            raise EndlessError(
                f"A playout of {name} had not ended after {horizon:,} steps. {ENDLESS_ADVICE}"
            )
        if not np.isfinite(self._moves(root)["value"]).all():
            raise RunError(f"{name} gave a reward that is not a finite number. Look in step().")
        return root, ran

    def _moves(self, node: int) -> Any:
        first, count = self._tree.nodes[node].first, self._tree.nodes[node].count
        return self._tree.edges[first : first + count]

    def _read(self, root: int, simulations: int) -> Root:
        actions, moves = self._referee.game.action_count, self._moves(root)
        visits, values = np.zeros(actions, np.int64), np.zeros(actions)
        proven = np.zeros(actions, np.bool_)
        visits[moves["action"]], values[moves["action"]] = moves["visits"], moves["value"]
        proven[moves["action"]] = moves["doubt"] < 0
        nodes, node, line = self._tree.nodes, root, list[int]()
        while node >= 0 and nodes[node].visits and len(line) < _LONGEST_LINE:
            moves, solved = self._moves(node), nodes[node].proof == SOLVED
            seen = moves["visits"], moves["value"], moves["doubt"] < 0
            best = moves[best_move(moves["visits"], *seen, solved)]
            line.append(int(best.action))
            node = best.child
        return Root(visits, values, proven, bool(nodes[root].proof == SOLVED), simulations, line)

    def _make_room(self, ply: int) -> None:
        """Once the tree is half full, keep only the most visited of the nodes that lie ahead."""
        tree = self._tree
        nodes = tree.nodes[: len(self._index)]
        if len(nodes) < len(tree.nodes) // 2 and tree.edges_used[0] < len(tree.edges) // 2:
            return
        ahead = np.flatnonzero(nodes["ply"] >= ply)
        ahead = ahead[np.argsort(nodes["visits"][ahead])[::-1][: len(tree.nodes) // 16]]
        kept = np.sort(ahead[nodes["count"][ahead].cumsum() < len(tree.edges) // 16])
        renumbered = np.full(len(nodes) + 2, UNLINKED, np.int32)
        renumbered[kept], renumbered[CHANCE] = np.arange(len(kept)), CHANCE

        nodes, keys = nodes[kept], self._index.keys[kept]
        counts = nodes["count"].astype(np.int64)
        moved = nodes["first"] - (counts.cumsum() - counts)
        edges = np.repeat(moved, counts) + np.arange(counts.sum())
        nodes["first"], nodes["choice"] = nodes["first"] - moved, nodes["choice"] - moved
        nodes["child"] = renumbered[nodes["child"]]
        tree.nodes[: len(kept)], tree.floors[: len(kept)] = nodes, tree.floors[kept]
        for column in (tree.edges, tree.later) if len(tree.later) else (tree.edges,):
            column[: len(edges)] = column[edges]
        children = tree.edges["child"][: len(edges)]
        children[:], tree.edges_used[0] = renumbered[children], len(edges)
        self._index = Index(1)
        self._index.add(keys)
