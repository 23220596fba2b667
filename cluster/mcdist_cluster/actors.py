"""The worker and the learner as Ray actors.

A worker sends its packets straight to the learner, and the reply is its next batches. So a batch
costs at most one Ray call, and the driver has no part in it. Jobs and books come as bytes, because
arrays that Ray itself carries arrive read-only.
"""

import asyncio
import os
import time
from typing import Any

import ray
from ray import cloudpickle

from mcdist.engine.job import Batch, Progress
from mcdist.engine.learner import Learner
from mcdist.engine.worker import Ship, Worker

_CALL_SECONDS = 0.05  # of work to ask for at a time, which buries the call's millisecond
_CALL_BYTES = 4 << 20
_MOST_BATCHES = 16  # in one call
_OPEN_CALLS = 2  # so that the next batches are on their way while these are played


def _restore(home: str | None) -> None:
    """A private Ray's processes start with a stand-in for the home folder."""
    if home is not None:
        os.environ["HOME"] = home


class LearnerActor:
    def __init__(self, home: str | None) -> None:
        _restore(home)
        self._learner: Learner[Any]
        self._changed = asyncio.Condition()
        self._workers = 0

    async def begin(self, job: bytes, books: bytes, workers: int) -> None:
        self._learner = Learner(cloudpickle.loads(job), cloudpickle.loads(books))
        self._workers = workers

    async def exchange(self, packets: list[bytes], wanted: int) -> list[Batch]:
        """Take packets, and wait until there are batches to give. None at all means the end."""
        learner, open_calls = self._learner, self._workers * _OPEN_CALLS
        for packet in packets:
            learner.receive(packet)
        async with self._changed:
            self._changed.notify_all()
            while not learner.books.closed:
                # A fair share, so that no worker sits on batches while another has none.
                share = min(wanted, -(-learner.books.ledger.unassigned() // open_calls))
                if batches := learner.assign(share, in_flight=2 * open_calls * wanted):
                    return batches
                await self._changed.wait()
        return []

    async def progress(self) -> Progress:
        return self._learner.books.ledger.progress()

    async def books(self) -> bytes:
        return bytes(cloudpickle.dumps(self._learner.books))


class WorkerActor:
    def __init__(self, home: str | None) -> None:
        _restore(home)
        self._worker: Worker

    def begin(self, job: bytes, ship: Ship) -> None:
        self._worker = Worker(cloudpickle.loads(job), ship)

    def work(self, learner: Any) -> None:
        calls = [learner.exchange.remote([], 1) for _ in range(_OPEN_CALLS)]
        while calls:
            (answered,), calls = ray.wait(calls)
            if batches := ray.get(answered):
                began = time.perf_counter()
                packets = [self._worker.packet(batch) for batch in batches]
                seconds, size = time.perf_counter() - began, sum(map(len, packets))
                wanted = len(batches) * min(_CALL_SECONDS / seconds, _CALL_BYTES / size, 2)
                calls.append(
                    learner.exchange.remote(packets, min(max(int(wanted), 1), _MOST_BATCHES))
                )
