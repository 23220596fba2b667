"""Sees a job through on Ray: takes the learner's checkpoints, and begins again from the last of
them if the learner is lost."""

import contextlib
import itertools
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from mcdist.engine.books import Books, L
from mcdist.engine.executor import Executor
from mcdist.engine.job import Job
from mcdist.engine.journal import Pace
from mcdist.errors import RunError
from mcdist.interrupts import postponed
from mcdist_cluster import shipping
from mcdist_cluster.actors import LearnerActor, Setting, Status
from mcdist_cluster.crew import Crew, cause_of
from mcdist_cluster.dispatch import MOST_DEATHS

_SILENT = 120.0  # seconds; a learner may be compiling, or packing a table of gigabytes
_LAST_WORDS = 5.0  # seconds that an interrupted driver waits for a last checkpoint


class Foreman:
    def __init__(self, workers: int | None, home: str | None) -> None:
        self._setting, self._shifts = Setting(shipping.versions(), home), itertools.count()
        self.crew = Crew(workers, self._setting)
        self._learner = self._new_learner()
        self._checkpoint, self._has_begun = b"", False

    def advance(self, job: Job[L], books: Books[L], executor: Executor) -> None:
        packed, self._checkpoint = ray.put(shipping.pack(job)), books.checkpoint()
        deaths, last_seen = 0, self._checkpoint
        try:
            while True:
                try:
                    return self._shift(packed, books, executor)
                except RayError as error:
                    cause = cause_of(error)
                deaths, last_seen = 1 + deaths * (last_seen is self._checkpoint), self._checkpoint
                if deaths == MOST_DEATHS:
                    raise RunError(f"The learner has died {deaths} times in a row ({cause}).")
                ray.kill(self._learner)
                self._learner = self._new_learner()
        except KeyboardInterrupt:
            with contextlib.suppress(RayError):
                self._fetch(_LAST_WORDS)
            raise
        finally:
            with postponed():
                books.restore(self._checkpoint)

    def close(self) -> None:
        self.crew.close()
        if ray.is_initialized():
            ray.kill(self._learner)

    def _shift(self, job: Any, books: Books[L], executor: Executor) -> None:
        shift, learner, crew, pace = next(self._shifts), self._learner, self.crew, Pace()
        self._has_begun = False
        begun = learner.begin.remote(shift, job, self._checkpoint, len(crew))
        crew.set_to(lambda actor: actor.work.remote(shift, learner, [begun], job, executor.ship))
        ray.get(begun, timeout=_SILENT)
        self._has_begun, merged, deaths = True, -1, dict[int, str]()
        while True:
            books.workers = max(books.workers, len(crew))
            status: Status = ray.get(
                learner.status.remote(max(len(crew), 1), deaths), timeout=_SILENT
            )
            if status.closed:
                books.failure = status.failure
                self._fetch()
                return
            executor.watch(status.progress)
            stalled, merged = status.merged == merged, status.merged
            if pace.due and not stalled:
                with pace.checkpointing():
                    self._fetch()
                    executor.journal.keep(lambda: self._checkpoint, status.progress)
            deaths = crew.review(stalled)

    def _fetch(self, patience: float = _SILENT) -> None:
        if self._has_begun:
            fetched = ray.get(self._learner.checkpoint.remote(), timeout=patience)
            self._checkpoint = fetched or self._checkpoint

    def _new_learner(self) -> Any:
        """Beside the driver, whose node is the last that a cluster can spare."""
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)
        kind: Any = ray.remote(LearnerActor)
        options = {"num_cpus": 0, "max_concurrency": 1 << 20, "enable_task_events": False}
        return kind.options(**options, scheduling_strategy=here).remote(self._setting)
