"""The worker and the learner as Ray actors.

A worker sends its packets straight to the learner, and the reply is its next batches. So a batch
costs at most one Ray call, and the driver has no part in it. A *shift* is one learner's time on one
job; calls from an earlier shift are turned away.
"""

import asyncio
import contextlib
import os
import time
from collections import deque
from typing import Any, NamedTuple

import numpy as np
import ray
from ray import cloudpickle
from ray.exceptions import RayActorError

from mcdist.choices import Ship
from mcdist.engine.books import Books
from mcdist.engine.job import Batch, Progress
from mcdist.engine.learner import Learner
from mcdist.engine.worker import Worker
from mcdist.errors import DamageError, McdistError, RunError
from mcdist_cluster import shipping
from mcdist_cluster.dispatch import MOST_BATCHES, Dispatcher

OPEN_CALLS = 2
"""For each worker, so that its next batches are on their way while it plays these."""
# A call costs about 2 ms, and work that is out when a run stops is wasted. So a worker asks for a
# small share of the time that it has been running, within these bounds.
_CALL_SHARE, _SHORTEST_CALL, _LONGEST_CALL = 0.05, 0.03, 1.0
_CALL_BYTES = 8 << 20
_LOOK = 0.2  # seconds between the driver's looks


class Setting(NamedTuple):
    """What an actor must know of its driver."""

    versions: str
    home: str | None  # a private Ray's processes start with a stand-in for this folder

    def adopt(self) -> None:
        shipping.check_versions(self.versions)
        if self.home is not None:
            os.environ["HOME"] = self.home


class Status(NamedTuple):
    closed: bool
    merged: int
    progress: Progress
    failure: McdistError | None


class _Call(NamedTuple):
    worker: int
    wanted: int
    reply: asyncio.Future[list[Batch]]


class LearnerActor:
    def __init__(self, setting: Setting) -> None:
        setting.adopt()
        self._dispatcher: Dispatcher
        self._shift, self._workers, self._closed = -1, 1, asyncio.Event()
        self._idle: deque[_Call] = deque()
        self._dead: set[int] = set()

    async def begin(self, shift: int, packed: bytes, checkpoint: bytes, workers: int) -> None:
        job = cloudpickle.loads(packed)
        (books := Books(job.ledger())).restore(checkpoint)
        self._dispatcher = Dispatcher(Learner(job, books))
        self._shift, self._workers, self._closed = shift, workers, asyncio.Event()

    async def exchange(
        self, shift: int, worker: int, packets: list[Any], wanted: int
    ) -> list[Batch]:
        """Take packets, and wait until there are batches to give. None at all means the end."""
        if shift != self._shift or worker in self._dead:
            return []
        try:
            self._dispatcher.deliver([packet.data for packet in packets])
        except DamageError:
            raise  # to the worker, which is then replaced
        except Exception as error:  # the books may be half written, so nothing can go on
            self._dispatcher.books.failure = RunError(f"The learner failed: {error!r}")
        call = _Call(worker, wanted, asyncio.get_running_loop().create_future())
        self._idle.append(call)
        while self._idle and self._answer(self._idle[0]):
            self._idle.popleft()
        return await call.reply

    async def status(self, workers: int, deaths: dict[int, str]) -> Status:
        """Hear of the workers, and answer after a moment or as soon as the job ends."""
        self._workers, books = workers, self._dispatcher.books
        self._dead |= deaths.keys()
        for worker, cause in deaths.items():
            self._dispatcher.lose(worker, cause)
        self._idle = deque(call for call in self._idle if not self._answer(call))
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._closed.wait(), _LOOK)
        return Status(books.closed, books.merged, books.ledger.progress(), books.failure)

    async def checkpoint(self) -> bytes | None:
        books = self._dispatcher.books
        return None if books.failure else books.checkpoint()

    def _answer(self, call: _Call) -> bool:
        batches: list[Batch] = []
        if self._dispatcher.books.closed:
            self._closed.set()
        elif call.worker not in self._dead:
            batches = self._dispatcher.take(call.worker, call.wanted, self._workers)
            if not batches:
                return False
        call.reply.set_result(batches)
        return True


class WorkerActor:
    def __init__(self, setting: Setting, number: int) -> None:
        setting.adopt()
        self._number = number

    @ray.method(concurrency_group="ping")
    def ping(self) -> None:
        """Answered even during `work`, unless the process is frozen."""

    def work(self, shift: int, learner: Any, begun: list[Any], job: bytes, ship: Ship) -> None:
        worker = Worker(cloudpickle.loads(job), ship)

        def ask(packets: list[Any], wanted: float) -> Any:
            count = min(max(int(wanted), 1), MOST_BATCHES)
            return learner.exchange.remote(shift, self._number, packets, count)

        with contextlib.suppress(RayActorError):  # the driver sees to a dead learner
            ray.wait(begun)
            calls, started = [ask([], 1)], time.monotonic()
            while calls:
                (answered,), calls = ray.wait(calls)
                if not (batches := ray.get(answered)):
                    continue
                began = time.monotonic()
                # Ray copies bytes three times on their way, and an array once.
                packets = [np.frombuffer(worker.packet(batch), np.uint8) for batch in batches]
                now, size = time.monotonic(), sum(map(len, packets))
                seconds = min(max(_CALL_SHARE * (now - started), _SHORTEST_CALL), _LONGEST_CALL)
                growth = min(seconds / max(now - began, 1e-6), _CALL_BYTES / size, 4)
                calls.append(ask(packets, len(batches) * growth))
                # A long batch, such as a tree, must not wait here while another worker is idle.
                if len(calls) < OPEN_CALLS and now - began < _SHORTEST_CALL * len(batches):
                    calls.append(ask([], 1))
