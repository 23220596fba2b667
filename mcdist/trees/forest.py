"""The trees of one player, which are kept from move to move of a game."""

from mcdist.games.referee import Position, Referee
from mcdist.trees.roots import Verdict, merged
from mcdist.trees.searcher import Searcher
from mcdist.trees.settings import Settings


class Forest:
    """The trees take turns in this process, and share its memory and the time for a move."""

    def __init__(self, referee: Referee, settings: Settings) -> None:
        self.settings = settings = settings.completed(referee)
        count = settings.trees or 1
        self._seconds = settings.max_time and settings.max_time / count
        self._trees = [Searcher(referee, settings, settings.memory / count) for _ in range(count)]

    def warm(self, position: Position) -> None:
        for tree in self._trees:
            tree.warm(position)

    def clear(self) -> None:
        for tree in self._trees:
            tree.clear()

    def search(self, position: Position, stream: tuple[int, ...]) -> Verdict:
        roots = [
            tree.search(position, (*stream, number), self.settings.share(number), self._seconds)
            for number, tree in enumerate(self._trees)
        ]
        return merged(roots, self.settings.merge)
