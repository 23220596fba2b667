"""The worker and the learner as Ray actors.

A worker sends its packets straight to the learner, and the reply is its next batches. So a batch
costs at most one Ray call, and the driver has no part in it. Jobs and books come as bytes, because
arrays that Ray itself carries arrive read-only.
"""

import os
import threading
import time
from typing import Any

import numpy as np
import ray
from ray import cloudpickle

from mcdist.engine.job import Batch, Progress
from mcdist.engine.learner import Learner
from mcdist.engine.worker import Ship, Worker

OPEN_CALLS = 2
"""For each worker, so that its next batches are on their way while it plays these."""
# A call costs about 2 ms, and work that is out when a run stops is wasted. So a worker asks for a
# small share of the time that it has been running, within these bounds.
_CALL_SHARE, _SHORTEST_CALL, _LONGEST_CALL = 0.05, 0.03, 0.25
_CALL_BYTES = 8 << 20
_MOST_BATCHES = 32


def _restore(home: str | None) -> None:
    """A private Ray's processes start with a stand-in for the home folder."""
    if home is not None:
        os.environ["HOME"] = home


class LearnerActor:
    """Runs a thread for each open call, of which one at a time holds the learner."""

    def __init__(self, home: str | None, workers: int) -> None:
        _restore(home)
        self._learner: Learner[Any]
        self._changed = threading.Condition()
        self._open_calls = workers * OPEN_CALLS

    def begin(self, job: bytes, books: bytes) -> None:
        self._learner = Learner(cloudpickle.loads(job), cloudpickle.loads(books))

    def exchange(self, packets: list[Any], wanted: int) -> list[Batch]:
        """Take packets, and wait until there are batches to give. None at all means the end."""
        learner = self._learner
        with self._changed:
            for packet in packets:
                learner.receive(packet.data)
            self._changed.notify_all()
            while not learner.books.closed:
                # A fair share, so that no worker sits on batches while another has none.
                share = min(wanted, -(-learner.unassigned() // self._open_calls))
                if batches := learner.assign(share, in_flight=self._open_calls * _MOST_BATCHES):
                    return batches
                self._changed.wait()
        return []

    def progress(self) -> Progress:
        with self._changed:
            progress: Progress = self._learner.books.ledger.progress()
        return progress

    def books(self) -> bytes:
        return bytes(cloudpickle.dumps(self._learner.books))


class WorkerActor:
    def __init__(self, home: str | None) -> None:
        _restore(home)
        self._worker: Worker

    def begin(self, job: bytes, ship: Ship) -> None:
        self._worker = Worker(cloudpickle.loads(job), ship)

    def work(self, learner: Any) -> None:
        calls, started = (
            [learner.exchange.remote([], 1) for _ in range(OPEN_CALLS)],
            time.monotonic(),
        )
        while calls:
            (answered,), calls = ray.wait(calls)
            if not (batches := ray.get(answered)):
                continue
            began = time.monotonic()
            # Ray copies bytes three times on their way, and an array once.
            packets = [np.frombuffer(self._worker.packet(batch), np.uint8) for batch in batches]
            now, size = time.monotonic(), sum(map(len, packets))
            seconds = min(max(_CALL_SHARE * (now - started), _SHORTEST_CALL), _LONGEST_CALL)
            wanted = len(batches) * min(seconds / max(now - began, 1e-6), _CALL_BYTES / size, 4)
            calls.append(learner.exchange.remote(packets, min(max(int(wanted), 1), _MOST_BATCHES)))
