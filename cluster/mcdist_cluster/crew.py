"""One learner and its workers, as the driver sees them."""

from collections.abc import Callable
from typing import Any

import ray
from ray import cloudpickle
from ray.exceptions import RayError, RayTaskError

from mcdist.engine.job import Job, Progress
from mcdist.engine.learner import Books, L
from mcdist.engine.worker import Ship
from mcdist.errors import InputError, RunError
from mcdist_cluster import shipping
from mcdist_cluster.actors import OPEN_CALLS, LearnerActor, WorkerActor

_LOOK = 0.5  # seconds between looks at the progress


class Crew:
    def __init__(self, workers: int, home: str | None) -> None:
        cpus = int(ray.cluster_resources().get("CPU", 0))
        if workers > cpus:  # an actor that cannot be placed would wait for ever
            raise InputError(f"{workers} workers need as many CPUs, and this Ray has {cpus}.")
        worker: Any = ray.remote(num_cpus=1)(WorkerActor)
        learner: Any = ray.remote(LearnerActor).options(
            num_cpus=0, max_concurrency=workers * OPEN_CALLS + 1, enable_task_events=False
        )
        self._workers = [worker.remote(home) for _ in range(workers)]
        self._learner = learner.remote(home, workers)

    def advance(
        self, job: Job[L], books: Books[L], ship: Ship, watch: Callable[[Progress], None]
    ) -> Books[L]:
        books.workers = len(self._workers)
        packed = ray.put(shipping.pack(job))
        try:
            begun = self._learner.begin.remote(packed, cloudpickle.dumps(books))
            ray.get([begun, *(worker.begin.remote(packed, ship) for worker in self._workers)])
            working = [worker.work.remote(self._learner) for worker in self._workers]
            while working:
                stopped, working = ray.wait(working, num_returns=len(working), timeout=_LOOK)
                ray.get(stopped)
                if working:
                    watch(ray.get(self._learner.progress.remote()))
            closed: Books[L] = cloudpickle.loads(ray.get(self._learner.books.remote()))
        except RayTaskError as error:
            raise RunError(f"An actor failed: {error.cause!r}") from error
        except RayError as error:
            raise RunError(
                f"A worker or the learner died ({type(error).__name__}). It may have been killed "
                "or run out of memory, or the model may have crashed it: --workers 0 will tell."
            ) from error
        return closed

    def close(self) -> None:
        if ray.is_initialized():
            for actor in (*self._workers, self._learner):
                ray.kill(actor)
