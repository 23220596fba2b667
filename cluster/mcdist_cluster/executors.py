"""The executors that use Ray: always, or once a job is seen to be long enough."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from mcdist.engine.executor import Executor
from mcdist.engine.job import Job, Progress
from mcdist.engine.learner import Books, L
from mcdist.engine.worker import Ship
from mcdist.errors import InputError

if TYPE_CHECKING:
    from mcdist_cluster.crew import Crew

RAY_START = 5.0
"""Seconds that starting and stopping Ray cost, with the workers' own imports."""
_HAND_OVER = 0.2  # seconds that a further job costs once Ray is up
_TRIAL = 0.3  # seconds of sampling from which the rest is foreseen
_WORKERS_PER_CORE = 8


def cores() -> int:
    """Those that this process may use, which can be fewer than Ray counts."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class RayExecutor(Executor):
    """Runs jobs on Ray actors, which start with the first job and stay until `close`.

    It uses the Ray session that the program has, and otherwise starts a private one.
    """

    def __init__(
        self,
        workers: int | None = None,
        *,
        ship: Ship = "auto",
        watch: Callable[[Progress], None] | None = None,
    ) -> None:
        super().__init__(ship=ship, watch=watch)
        self.workers = cores() if workers is None else workers
        if self.workers < 1:
            raise InputError(f"A RayExecutor needs 1 worker or more, not {self.workers}.")
        self._crew: Crew | None = None
        self._started = contextlib.ExitStack()

    def advance(self, job: Job[L], books: Books[L]) -> Books[L]:
        try:
            return self._hired().advance(job, books, self.ship, self.watch)
        except BaseException:
            self.close()  # a running actor cannot be called back, only ended
            raise

    def at_once(self, seconds: float) -> int:
        return self.workers

    def close(self) -> None:
        self._crew = None
        self._started.close()

    def _hired(self) -> "Crew":
        if self._crew is None:
            self.watch(Progress("Starting Ray", 0, "", None))
            import ray

            from mcdist_cluster.crew import Crew
            from mcdist_cluster.local import private_ray

            home = None
            if not ray.is_initialized():
                home = str(Path.home())
                if self.workers > _WORKERS_PER_CORE * cores():
                    raise InputError(
                        f"{self.workers} workers would only crowd these {cores()} cores. "
                        f"Use {cores()}; the limit is {_WORKERS_PER_CORE} for each core."
                    )
                self._started.enter_context(private_ray(self.workers))
            self._crew = self._started.enter_context(contextlib.closing(Crew(self.workers, home)))
        return self._crew


class AutoExecutor(RayExecutor):
    """Begins each job in this process, and moves it to Ray if what is left will repay the move."""

    def advance(self, job: Job[L], books: Books[L]) -> Books[L]:
        first: list[float] = []  # the pace is taken from the first look on, after any compiling

        def repays() -> bool:
            done = books.ledger.progress().fraction or 0.0
            first[:] = first or (books.seconds, done)
            seconds, gained = books.seconds - first[0], done - first[1]
            if seconds < _TRIAL:
                return False
            # A job that cannot say how far it is will probably run as long again.
            left = seconds * ((1 - done) / gained if gained > 0 else 1)
            return left * (1 - 1 / self.workers) > (_HAND_OVER if self._crew else RAY_START)

        books = self.advance_here(job, books, until=repays)
        return books if books.closed else super().advance(job, books)
