"""Simulates batches and packs them for the learner."""

import time
from typing import Any, Literal, TypeAlias

from mcdist.engine import wire
from mcdist.engine.job import Batch, Job, Message
from mcdist.errors import McdistError

Ship: TypeAlias = Literal["auto", "trajectories", "summaries"]

_CHEAP_STEP = 1e-6
"""Seconds. Shipping a step costs about 10 ns, which a model slower than this does not feel."""


class Worker:
    def __init__(self, job: Job[Any], ship: Ship) -> None:
        self._job, self._ship = job, ship

    def report(self, batch: Batch) -> Message:
        """The batch's trajectories or its summary, which come to the same in the end."""
        began = time.perf_counter()
        simulated = self._job.simulate(batch)
        if not self._job.has_trajectories:
            return {"batch": batch.number, "summary": simulated}
        slow = time.perf_counter() - began > _CHEAP_STEP * simulated["steps"] + 0.002
        if self._ship == "trajectories" or (self._ship == "auto" and slow):
            return {"batch": batch.number, "trajectories": simulated}
        return {"batch": batch.number, "summary": self._job.fold(simulated)}

    def packet(self, batch: Batch) -> bytes:
        """The report for another process. A failure travels too, to be raised in its turn."""
        try:
            return wire.pack(self.report(batch))
        except McdistError as error:
            return wire.pack({"batch": batch.number, "failure": [type(error).__name__, str(error)]})
