"""An experiment: a batch is one whole run of a command, in the worker's own process."""

from collections.abc import Callable
from dataclasses import astuple, replace
from typing import Any, NamedTuple

import numpy as np

from mcdist.compiled.stream import generator
from mcdist.engine.job import Batch, Message, Progress
from mcdist.errors import McdistError
from mcdist.files.documents import document
from mcdist.results import Result, Run


class Cell(NamedTuple):
    name: str
    run: Callable[..., Result]  # given a seed


class Experiment:
    def __init__(self, cells: list[Cell], repetitions: int, seed: int, whole: bool) -> None:
        """With `whole`, each run's result is kept in full."""
        self._cells, self._repetitions, self._seed, self._whole = cells, repetitions, seed, whole

    def ledger(self) -> "Findings":
        return Findings(len(self._cells) * self._repetitions)

    def simulate(self, batch: Batch) -> Message:
        """A repetition has the same seed in every cell, which sharpens comparisons."""
        repetition, place = divmod(batch.number, len(self._cells))
        cell, seed = self._cells[place], int(generator(self._seed, repetition).integers(10**9))
        try:
            result = cell.run(seed=seed)
        except McdistError as error:
            raise type(error)(f"{cell.name}{error}") from None
        return {
            "cell": place,
            "row": {"repetition": repetition + 1, "seed": seed, **_measures(result)},
            "curve": [(point.n, point.value) for point in result.curve or ()],
            "warnings": result.warnings,
            "result": b"".join(document(replace(result, run=Run()))) if self._whole else None,
        }


class Findings:
    KEPT = ("runs",)

    def __init__(self, count: int) -> None:
        self._count, self.runs = count, list[Message]()

    @property
    def finished(self) -> bool:
        return len(self.runs) == self._count

    def planned(self) -> int:
        return self._count

    def batch(self, number: int) -> Batch:
        return Batch(number, number, 1)

    def merge(self, batch: Batch, summary: Message, seconds: float) -> None:
        self.runs.append(summary)

    def progress(self) -> Progress:
        return Progress(
            "Experimenting", len(self.runs), "runs", len(self.runs) / self._count or None
        )


def _measures(result: Result) -> dict[str, Any]:
    measures: dict[str, Any] = dict.fromkeys(("value", "stderr", "low", "high", "n"))
    if result.estimate is not None:
        measures = dict(zip(measures, astuple(result.estimate), strict=True))
    for move in (move for move in result.moves or () if move["move"] == result.best):
        measures |= {"value": move["value"], "n": result.simulations}
    columns = {} if result.states is None else result.states.columns()
    errors = np.subtract(
        *(np.array(columns.get(k, [None]), np.float64) for k in ("value", "exact"))
    )
    errors = errors[np.isfinite(errors)]
    return measures | {
        "exact": result.exact,
        "state_error": float(np.sqrt((errors**2).mean())) if len(errors) else None,
        "optimal": result.optimal,
        "steps": result.steps,
        "best": result.best,
    }
