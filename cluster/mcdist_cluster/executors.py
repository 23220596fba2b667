"""The executors that use Ray: always, or once a job is seen to be long enough."""

import contextlib
import operator
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from mcdist.choices import Ship
from mcdist.compiled.kernel import kernels_loaded
from mcdist.engine.books import Books, L
from mcdist.engine.executor import Executor
from mcdist.engine.job import Job, Progress
from mcdist.errors import InputError

if TYPE_CHECKING:
    from mcdist_cluster.foreman import Foreman

_RAY_START = 4.2
"""Seconds that starting and stopping Ray cost, with the workers' own imports."""
_HAND_OVER = 0.2  # seconds that a further job costs once Ray is up
_TRIAL = 0.3  # seconds; a pace that was seen for no longer is half believed
_YIELD = 0.85  # of a core's work for each worker, since Ray shares the cores
_WORKERS_PER_CORE = 8


def cores() -> int:
    """Those that this process may use, which can be fewer than Ray counts."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class RayExecutor(Executor):
    """Runs jobs on Ray actors, which start with the first job and stay until `close`.

    It joins the cluster at `address`, or uses the Ray session that the program has, or else starts
    a private one. With no number of workers it takes every free CPU, also on nodes that join.
    """

    def __init__(
        self,
        workers: int | None = None,
        *,
        address: str | None = None,
        ship: Ship = "auto",
        watch: Callable[[Progress], None] | None = None,
    ) -> None:
        super().__init__(ship=ship, watch=watch)
        if workers is not None and workers < 1:
            raise InputError(f"A RayExecutor needs 1 worker or more, not {workers}.")
        self._workers, self._address = workers, address
        self._home: str | None = None
        self._foreman: Foreman | None = None
        self._started = contextlib.ExitStack()

    def at_once(self, seconds: float) -> int:
        return max(len(self._hired().crew), 1)

    def advance(self, job: Job[L], books: Books[L]) -> None:
        try:
            self._hired().advance(job, books, self)
        except BaseException:
            self._dismiss()  # a running actor cannot be called back, only ended
            raise

    def close(self) -> None:
        self._dismiss()
        self._started.close()

    def _dismiss(self) -> None:
        foreman, self._foreman = self._foreman, None
        if foreman is not None:
            foreman.close()

    def _hired(self) -> "Foreman":
        if self._foreman is None:
            self.watch(Progress("Starting Ray", 0, "", None))
            import ray

            from mcdist_cluster.foreman import Foreman

            if not ray.is_initialized():
                self._start_ray()
            self._foreman = Foreman(self._workers, self._home)
        return self._foreman

    def _start_ray(self) -> None:
        from mcdist_cluster.joining import joined_ray
        from mcdist_cluster.local import private_ray

        if self._address is not None:
            self._started.enter_context(joined_ray(self._address))
            return
        self._workers, self._home = self._workers or cores(), str(Path.home())
        if self._workers > _WORKERS_PER_CORE * cores():
            raise InputError(
                f"{self._workers} workers would only crowd these {cores()} cores. "
                f"Use {cores()}; the limit is {_WORKERS_PER_CORE} for each core."
            )
        self._started.enter_context(private_ray(self._workers))


class _Look(NamedTuple):
    seconds: float
    serial: float
    done: float

    @classmethod
    def at(cls, books: Books[Any]) -> Self:
        return cls(books.seconds, books.serial, books.ledger.progress().fraction or 0.0)


class AutoExecutor(RayExecutor):
    """Begins each job in this process, and moves it to Ray if what is left will repay the move."""

    _decided = False

    def at_once(self, seconds: float) -> int:
        self._decided = self._repays(seconds, serial=0)
        return super().at_once(seconds) if self._decided else 1

    def advance(self, job: Job[L], books: Books[L]) -> None:
        loaded, looks = kernels_loaded(), [_Look.at(books)]

        def worth_moving() -> bool:
            """By the pace over the later half of the looks since a kernel was last loaded."""
            nonlocal loaded
            if loaded != (loaded := kernels_loaded()):
                looks.clear()
            looks.append(now := _Look.at(books))
            seconds, serial, gained = map(operator.sub, now, looks[(len(looks) - 1) // 2])
            if seconds < _TRIAL / 2:
                return False
            # A job that cannot say how far it is will probably run as long again.
            left = seconds * ((1 - now.done) / gained if gained > 0 else 2)
            return self._repays(left * seconds / (seconds + _TRIAL), serial / seconds)

        decided, self._decided = self._decided, False
        if not decided:
            self.advance_here(job, books, until=worth_moving)
        if not books.closed:
            super().advance(job, books)

    def _repays(self, seconds: float, serial: float) -> bool:
        """Amdahl's law, where the learner's part doubles: it must also answer calls."""
        on_ray = 2 * serial + (1 - serial) / (_YIELD * (self._workers or cores()))
        return seconds * (1 - on_ray) > (_HAND_OVER if self._foreman else _RAY_START)
