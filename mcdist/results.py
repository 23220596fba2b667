"""What every command returns."""

import dataclasses
import math
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from mcdist.engine.books import Books
from mcdist.engine.job import Progress
from mcdist.models.contract import Chart, Label
from mcdist.stats.estimate import Estimate
from mcdist.values import Values


@dataclass
class Run:
    """All that may differ between two runs of one seed."""

    seconds: float = 0.0
    sampling_seconds: float = 0.0
    workers: int = 0
    bytes_sent: int = 0
    trajectory_batches: int = 0
    retries: int = 0
    folder: str | None = None

    def include(self, books: Books[Any]) -> Self:
        self.sampling_seconds += books.seconds
        self.workers = max(self.workers, books.workers)
        self.bytes_sent += books.bytes_received
        self.trajectory_batches += books.trajectory_batches
        self.retries += books.retries
        return self


@dataclass(kw_only=True, repr=False)
class Result:
    """The fields are the keys of `--json`. One that does not apply is None."""

    command: str
    model: str | None = None
    method: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """The options that decided the result, with their defaults filled in."""
    estimate: Estimate | None = None
    exact: float | None = None
    optimal: float | None = None
    outcomes: dict[str, Estimate] | None = None
    versus: Estimate | None = None
    difference: Estimate | None = None
    exact_difference: float | None = None
    quantiles: dict[str, Estimate] | None = None
    estimates: dict[str, Estimate] | None = None
    logged: Estimate | None = None
    """What the logging policy earned."""
    lift: Estimate | None = None
    verdict: dict[str, Any] | None = None
    weights: list[list[float]] | None = None
    """The episodes with an importance weight from each power of two to the next, and with 0."""
    ess: float | None = None
    deviation: float | None = None
    """The standard deviation of an episode's return."""
    house_edge: Estimate | None = None
    """In percent."""
    chart: Chart | None = None
    grid: dict[str, Any] | None = None
    first_actions: dict[str, Estimate] | None = None
    """The return from `start` when each action is taken first, and the policy followed after."""
    states: Values | None = None
    actions: Values | None = None
    curve: list[Estimate] | None = None
    position: str | None = None
    board: str | None = None
    player: int | None = None
    """Whose move it is, from 1. The values of the moves are this player's."""
    best: str | None = None
    moves: list[dict[str, Any]] | None = None
    line: list[str] | None = None
    trees: int | None = None
    agreement: float | None = None
    """The share of the trees that would play `best` on their own. It is no confidence."""
    positions: "list[Result] | None" = None
    elo: Estimate | None = None
    seats: list[dict[str, int]] | None = None
    """The first engine's wins, draws and losses as each player."""
    summary: list[dict[str, Any]] | None = None
    """From `run`: a row for each cell of the grid."""
    rows: list[dict[str, Any]] | None = None
    """And for each run."""
    curves: list[dict[str, Any]] | None = None
    results: "list[Result] | None" = None
    picture: dict[str, Any] | None = None
    runs: int | None = None
    simulations: int | None = None
    games: int | None = None
    samples: int | None = None
    episodes: int | None = None
    steps: int | None = None
    truncated: int | None = None
    seed: int | None = None
    unfinished: dict[str, Any] | None = None
    """From `show`: how far a run had got at its last checkpoint, and the time of that."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    run: Run = field(default_factory=Run)

    policy: dict[Label, Label] | None = None
    """From `control` and `solve`: the action for each state. `predict` takes it as it is."""

    def to_json(self) -> dict[str, Any]:
        """The result as plain lists, dicts and finite numbers."""
        always = {"estimate", "exact"} | ({"optimal"} if self.command == "control" else set())
        if self.command in ("solve", "search", "record", "run"):
            always.remove("estimate")
        fields = {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}
        del fields["policy"]  # `states` holds it
        return {k: _plain(value) for k, value in fields.items() if value is not None or k in always}

    def to_frame(self) -> Any:
        """The main table for pandas: states, moves, runs or estimators, or else the curve."""
        import pandas

        if self.states is not None:
            return self.states.to_frame()
        named = [{"estimator": k, **vars(each)} for k, each in (self.estimates or {}).items()]
        found = [
            {"position": p.position, "best": p.best, "exact": p.exact} for p in self.positions or ()
        ]
        return pandas.DataFrame(self.moves or self.rows or named or found or self.curve)

    def to_html(self, file: str | os.PathLike[str]) -> None:
        """Write a report, with its pictures inside it."""
        from mcdist.files import runs
        from mcdist.report.page import page

        runs.export(Path(file), page(self).encode())

    def plot(self, file: str | os.PathLike[str] | None = None, kind: str | None = None) -> Any:
        """The result's pictures, or one kind of them: as a Matplotlib figure, or into a file."""
        from mcdist.pictures import figure

        return figure.figure(self, kind) if file is None else figure.save(self, Path(file), kind)

    def __repr__(self) -> str:
        from mcdist.report.summary import findings, title

        return "\n".join([title(self), *(f"{name:11}{words}" for name, words in findings(self))])

    def _repr_html_(self) -> str:
        from mcdist.report.page import fragment

        return fragment(self, most=12)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the result into a new or empty folder. Only a command's `out` can be resumed."""
        from mcdist.files import saving

        return saving.save(self, Path(folder))

    @classmethod
    def so_far(cls, command: str, arguments: dict[str, Any], progress: Progress) -> Self:
        model = arguments.get("model") or arguments.get("game")
        fields: dict[str, Any] = progress._asdict() | {
            "time": time.strftime("%Y-%m-%d %H:%M:%S %z")
        }
        return cls(
            command=command,
            model=model if isinstance(model, str) else None,
            estimate=fields.pop("estimate"),
            unfinished=fields,
            seed=arguments.get("seed"),
        )


def _plain(value: Any) -> Any:
    if isinstance(value, Values):
        return [row | {"state": _plain(row["state"])} for row in value.rows()]
    if isinstance(value, Chart):
        return value._asdict()
    if isinstance(value, Result):
        return value.to_json()
    if isinstance(value, Estimate | Run):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
