"""`match`: which of two engines is the stronger, and by how much."""

from collections.abc import Mapping
from typing import Any

from mcdist.commands.options import Out, command
from mcdist.engine.executor import Executor
from mcdist.errors import InputError
from mcdist.jobs.match import RESULTS, Match, elo
from mcdist.jobs.sampling import Budget, seed_or_random
from mcdist.models.catalog import open_game
from mcdist.results import Result, Run
from mcdist.trees.contestants import contestant
from mcdist.trees.settings import Settings


@command
def match(
    game: Any,
    first: Any = "mcts",
    second: Any = "uct",
    *,
    games: float | None = None,
    half_width: float | None = None,
    simulations: Any = None,
    max_time: float | None = None,
    params: Mapping[str, Any] | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
    out: Out = None,
) -> Result:
    """Play two engines against each other, and estimate the first one's share of the points.

    An engine is written as for `mcdist match`, or is a dict of `search`'s settings, or a function
    from a state to a move. `simulations` or `max_time` is for each move, unless an engine has its
    own budget.
    """
    budget, seed = Budget.checked("games", games, half_width, None), seed_or_random(seed)
    referee = open_game(game, params)
    if referee.game.players == 1:
        raise InputError(f"{referee.name} has one player, so there can be no match.")
    usual = Settings(1000 if simulations is max_time is None else simulations, max_time)
    engines = [contestant(each, referee, usual) for each in (first, second)]
    job = Match(referee, engines, Budget(100) if budget.is_open else budget, seed)
    books = (executor or Executor()).run(job)
    scores, names = books.ledger, [getattr(each, "__name__", str(each)) for each in (first, second)]
    settings = {"first": names[0], "second": names[1], "half_width": half_width}
    settings |= {"simulations": usual.simulations, "max_time": max_time}
    return Result(
        command="match",
        model=referee.name,
        settings={name: value for name, value in settings.items() if value is not None},
        estimate=scores.estimate(),
        elo=elo(scores.estimate()) if referee.game.players == 2 else None,
        seats=[dict(zip(RESULTS, record, strict=True)) for record in scores.record.tolist()],
        curve=scores.curve,
        games=scores.count,
        seed=seed,
        warnings=scores.warnings(),
        run=Run().include(books),
    )
