"""Where jobs run. This one uses the calling process; `mcdist_cluster` has those that use Ray."""

import time
from collections.abc import Callable
from typing import Any, Self, get_args

from mcdist.engine.job import Job, Progress
from mcdist.engine.learner import Books, L, Learner
from mcdist.engine.worker import Ship, Worker
from mcdist.errors import InputError

WATCH_INTERVAL = 0.1


class Executor:
    """Runs jobs in this process, calling `watch` with their progress ten times a second."""

    def __init__(
        self, *, ship: Ship = "auto", watch: Callable[[Progress], None] | None = None
    ) -> None:
        if ship not in get_args(Ship):
            raise InputError(f"ship must be one of {', '.join(get_args(Ship))}, not {ship!r}.")
        self.ship, self.watch = ship, watch or (lambda _: None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    def close(self) -> None:
        """Give back whatever was started."""

    def at_once(self, seconds: float) -> int:
        """How many batches will run side by side in a job that is to last this long."""
        return 1

    def run(self, job: Job[L]) -> Books[L]:
        books = self.advance(job, Books(job.ledger()))
        if books.failure is not None:
            raise books.failure
        return books

    def advance(self, job: Job[L], books: Books[L]) -> Books[L]:
        """Carry a job on until its books are closed."""
        return self.advance_here(job, books, until=lambda: False)

    def advance_here(self, job: Job[L], books: Books[L], until: Callable[[], bool]) -> Books[L]:
        learner = Learner(job, books)
        worker = Worker(job, "trajectories" if self.ship == "trajectories" else "summaries")
        watched = time.perf_counter()
        while not books.closed:
            (batch,) = learner.assign(most=1, in_flight=1)
            if self.ship == "trajectories":  # there is no need to pack them, but it was asked for
                learner.receive(worker.packet(batch))
            else:
                learner.accept(worker.report(batch))
            if time.perf_counter() - watched > WATCH_INTERVAL:
                watched = time.perf_counter()
                self.watch(books.ledger.progress())
                if until():
                    break
        return books
