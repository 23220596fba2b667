"""Where jobs run. This one uses the calling process; `mcdist_cluster` has those that use Ray."""

import time
from collections.abc import Callable
from typing import Any, Self, get_args

from mcdist.choices import Ship
from mcdist.engine.books import Books, L
from mcdist.engine.job import Job, Progress
from mcdist.engine.journal import Journal, Pace
from mcdist.engine.learner import Learner
from mcdist.engine.worker import Worker
from mcdist.errors import check_choice
from mcdist.interrupts import postponed

WATCH_INTERVAL = 0.1


class Executor:
    """Runs jobs in this process, calling `watch` with their progress ten times a second."""

    def __init__(
        self, *, ship: Ship = "auto", watch: Callable[[Progress], None] | None = None
    ) -> None:
        check_choice("ship", ship, get_args(Ship))
        self.ship, self.watch, self.journal = ship, watch or (lambda _: None), Journal()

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
        books = Books(job.ledger())
        self.journal.begin(books)
        try:
            if not books.closed:
                self.advance(job, books)
        except KeyboardInterrupt:
            if books.failure is None:
                self.journal.end(books)
            raise
        if books.failure is not None:
            raise books.failure
        self.journal.end(books)
        return books

    def advance(self, job: Job[L], books: Books[L]) -> None:
        """Carry a job on until its books are closed. An interruption leaves them whole."""
        self.advance_here(job, books, until=lambda: False)

    def advance_here(self, job: Job[L], books: Books[L], until: Callable[[], bool]) -> None:
        learner, pace, watched = Learner(job, books), Pace(), time.perf_counter()
        packed = self.ship == "trajectories"  # there is no need to, but it was asked for
        worker = Worker(job, "trajectories" if packed else "summaries")
        take: Callable[[Any], Any] = learner.receive if packed else learner.accept
        while not books.closed:
            (batch,) = learner.assign(most=1, in_flight=1)
            report = worker.packet(batch) if packed else worker.report(batch)
            with postponed():
                take(report)
            if time.perf_counter() - watched < WATCH_INTERVAL or books.closed:
                continue
            watched, progress = time.perf_counter(), books.ledger.progress()
            self.watch(progress)
            if pace.due:
                with pace.checkpointing():
                    self.journal.keep(books.checkpoint, progress)
            if until():
                return
