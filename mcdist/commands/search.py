"""`search` and `play`: the best move in a position, and in each position of a game."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mcdist.choices import Merge
from mcdist.commands.options import Out, command
from mcdist.compiled.stream import Stream, generator
from mcdist.engine.executor import Executor
from mcdist.errors import InputError
from mcdist.games.referee import Position, Referee
from mcdist.jobs.sampling import seed_or_random
from mcdist.jobs.search import SEARCHING, SETTING_UP, Search
from mcdist.limits import MAX_POSITIONS
from mcdist.models.catalog import open_game
from mcdist.models.contract import label_text
from mcdist.results import Result, Run
from mcdist.trees.forest import Forest
from mcdist.trees.roots import Verdict
from mcdist.trees.settings import Settings

Moves = str | Iterable[Any]


@command
def search(
    game: Any,
    moves: Moves = "",
    *,
    positions: str | os.PathLike[str] | Sequence[Moves] | None = None,
    start: Any = None,
    params: Mapping[str, Any] | None = None,
    simulations: Any = None,
    max_time: float | None = None,
    trees: int | None = None,
    merge: Merge = "sum",
    exploration: float | None = None,
    plain: bool = False,
    without: Sequence[str] = (),
    memory: float = 1024,
    gamma: float | None = None,
    max_steps: int | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
    out: Out = None,
) -> Result:
    """Find the best move in a game, or the best action in a model.

    The arguments are the options of `mcdist search`, with `params` for `--set`. `positions` is a
    file or a list of move sequences; the result's `positions` then has a result for each.
    """
    settings = Settings(
        simulations, max_time, trees, merge, exploration, plain, without, memory, gamma, max_steps
    )
    referee, seed, executor = open_game(game, params), seed_or_random(seed), executor or Executor()
    lines = _lines(moves, positions)
    reached = []
    for place, line in lines:
        try:
            reached.append(_set_up(referee, start, line, seed)[0])
        except InputError as error:
            raise InputError(f"{place}{error}") from None
    at_once = 1 if max_time is None else executor.at_once(max_time * len(reached))
    job = Search(referee, reached, settings, seed, at_once)
    books = executor.run(job)

    results = [
        _report(referee, position, verdict, job.settings, seed)
        for position, verdict in zip(reached, books.ledger.verdicts, strict=True)
    ]
    for result, (_, line) in zip(results, lines, strict=True):
        result.position = line if isinstance(line, str) else ",".join(map(str, line))
    result = results[0]
    if positions is not None:
        result = Result(command="search", model=referee.name, positions=results, seed=seed)
        result.settings = results[0].settings
        result.simulations = sum(each.simulations or 0 for each in results)
    result.run = Run().include(books)
    return result


class Engine:
    """A game in progress, and a search that keeps its trees from one move to the next.

    `settings` are those of `search`, for each move. The search runs in this process.
    """

    def __init__(
        self,
        game: Any,
        moves: Moves = "",
        *,
        start: Any = None,
        params: Mapping[str, Any] | None = None,
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        self._referee, self.seed = open_game(game, params), seed_or_random(seed)
        self._forest = Forest(self._referee, Settings(**settings))
        self._position, self._rng = _set_up(self._referee, start, moves, self.seed)

    @property
    def players(self) -> int:
        return int(self._referee.game.players)

    @property
    def player(self) -> int:
        """Whose move it is, from 1."""
        return self._referee.turn(self._going_on()) + 1

    @property
    def board(self) -> str:
        return self._referee.board(self._position)

    @property
    def outcome(self) -> str | None:
        """None until the game has ended."""
        return self._referee.outcome(self._position) if self._position.done else None

    def search(self) -> Result:
        position = self._going_on()
        verdict = self._forest.search(position, (self.seed, SEARCHING, position.ply))
        return _report(self._referee, position, verdict, self._forest.settings, self.seed)

    def play(self, move: Any) -> None:
        """Make a move, for whichever player's turn it is."""
        action = self._referee.action(self._going_on(), str(move))
        self._position = self._referee.play(self._position, action, self._rng)

    def _going_on(self) -> Position:
        if self._position.done:
            raise InputError(f"The game is finished ({self.outcome}).")
        return self._position


def _lines(moves: Moves, positions: Any) -> list[tuple[str, Moves]]:
    """Each sequence of moves, after the words that name it in an error."""
    if positions is None:
        return [("", moves if isinstance(moves, str) else list(moves))]
    if moves:
        raise InputError("Give --moves or --positions, not both.")
    if isinstance(positions, str | os.PathLike):
        from mcdist.files.positions import read_positions

        lines: list[tuple[str, Moves]] = [*read_positions(Path(positions))]
    else:
        lines = [(f"Position {number}: ", line) for number, line in enumerate(positions, start=1)]
    if not 1 <= len(lines) <= MAX_POSITIONS:
        raise InputError(f"Give from 1 to {MAX_POSITIONS:,} positions, not {len(lines):,}.")
    return lines


def _set_up(referee: Referee, start: Any, moves: Moves, seed: int) -> tuple[Position, Stream]:
    rng = Stream(generator(seed, SETTING_UP))
    opening = referee.opening(rng, None if start is None else label_text(start))
    return referee.after(opening, moves, rng), rng


def _report(
    referee: Referee, position: Position, verdict: Verdict, settings: Settings, seed: int
) -> Result:
    root, line, ahead = verdict.root, list[str](), position
    rng = Stream(generator(0))  # a line ends at its first chance, so no number is used
    for action in root.line:
        line.append(referee.label(ahead, action))
        ahead = referee.play(ahead, action, rng)
    values = (referee.sign * root.values + 0.0).tolist()
    moves = [
        {
            "move": referee.label(position, action),
            "visits": int(root.visits[action]),
            "value": values[action] if root.visits[action] else None,
            "proven": bool(root.proven[action]),
        }
        for action in referee.legal(position)
    ]
    return Result(
        command="search",
        model=referee.name,
        method="uct" if settings.plain else "mcts",
        settings=settings.shown(referee),
        board=referee.board(position),
        player=referee.turn(position) + 1,
        best=line[0],
        exact=values[verdict.best] if root.solved else None,
        moves=moves,
        line=line,
        trees=verdict.trees,
        agreement=verdict.agreeing / verdict.trees,
        simulations=root.simulations,
        seed=seed,
    )
