"""Simulates batches and packs them for the learner."""

import time
from typing import Any

from mcdist.choices import Ship
from mcdist.engine import wire
from mcdist.engine.job import Batch, Folding, Job, Message
from mcdist.errors import McdistError

_CHEAP_STEP = 1e-6
"""Seconds. Shipping a step costs about 10 ns, which a model slower than this does not feel."""


class Worker:
    def __init__(self, job: Job[Any], ship: Ship) -> None:
        self._job, self._ship = job, ship
        self._fold = job.fold if isinstance(job, Folding) else None

    def report(self, batch: Batch) -> Message:
        """The batch's trajectories or its summary, which come to the same in the end."""
        began = time.perf_counter()
        simulated = self._job.simulate(batch)
        if self._fold is None:
            return {"batch": batch.number, "summary": simulated}
        slow = time.perf_counter() - began > _CHEAP_STEP * simulated["steps"] + 0.002
        if self._ship == "trajectories" or (self._ship == "auto" and slow):
            return {"batch": batch.number, "trajectories": simulated}
        return {"batch": batch.number, "summary": self._fold(simulated)}

    def packet(self, batch: Batch) -> bytes:
        """The report for another process. A failure travels too, to be raised in its turn."""
        try:
            return wire.pack(self.report(batch))
        except McdistError as error:
            return wire.pack({"batch": batch.number, "failure": [type(error).__name__, str(error)]})
