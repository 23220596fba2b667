"""Which worker holds which batch, and what becomes of a batch that does not come back.

A batch is a pure function, so the cure for every fault is to run it again. A second report for it
is dropped.
"""

import itertools
import time
from dataclasses import dataclass
from typing import Any

from mcdist.engine.job import Batch
from mcdist.engine.learner import Learner
from mcdist.errors import RunError

MOST_BATCHES = 32
"""In one call."""
MOST_DEATHS = 5
_IN_FLIGHT = 3 * MOST_BATCHES  # for each worker: handed out, and not yet merged
_FIRST_PATIENCE, _LEAST_PATIENCE = 10.0, 0.3  # seconds
_PATIENCE = 3.0  # times the longest that a batch has lately taken


@dataclass
class _Lease:
    holders: set[int]
    since: float
    copies: int = 1
    deaths: int = 0


class Dispatcher:
    def __init__(self, learner: Learner[Any]) -> None:
        self.learner, self.books = learner, learner.books
        self._leases: dict[int, _Lease] = {}  # by batch, the oldest first
        self._orphans: list[int] = []  # whose holders have all died, the oldest last
        self._slowest: float | None = None

    def deliver(self, packets: list[Any]) -> None:
        now = time.monotonic()
        for packet in packets:
            lease = self._leases.pop(self.learner.receive(packet), None)
            if lease is not None and lease.copies == 1:
                self._slowest = max(now - lease.since, 0.99 * (self._slowest or 0))

    def take(self, worker: int, wanted: int, workers: int) -> list[Batch]:
        """Batches for one of so many workers: lost ones, or else new ones, or else overdue ones.
        A worker thus copies a straggler's work only when it would otherwise be idle."""
        now, lost = time.monotonic(), list[int]()
        while self._orphans and len(lost) < wanted:
            lost += [number] if (number := self._orphans.pop()) in self._leases else []
        if not lost:
            # A fair share, so that no worker sits on batches while another has none.
            share = min(wanted, -(-self.learner.unassigned() // workers))
            if batches := self.learner.assign(share, in_flight=_IN_FLIGHT * workers):
                self._leases |= {batch.number: _Lease({worker}, now) for batch in batches}
                return batches
        again = lost or self._overdue(worker, now)[:wanted]
        for lease in map(self._leases.__getitem__, again):
            lease.holders.add(worker)
            lease.since, lease.copies = now, lease.copies + 1
        self.books.retries += len(again)
        return [self.books.ledger.batch(number) for number in again]

    def lose(self, worker: int, cause: str) -> None:
        for number, lease in self._leases.items():
            if worker not in lease.holders:
                continue
            lease.holders.remove(worker)
            lease.deaths += 1
            if not lease.holders:
                self._orphans.append(number)
            if lease.deaths == MOST_DEATHS and not self.books.closed:
                self.books.failure = RunError(
                    f"Batch {number} has killed all {MOST_DEATHS} workers that it reached "
                    f"({cause}). The model may crash or run out of memory: --workers 0 will tell."
                )
        self._orphans.sort(reverse=True)

    def _overdue(self, worker: int, now: float) -> list[int]:
        patience = _FIRST_PATIENCE
        if self._slowest is not None:
            patience = max(_PATIENCE * self._slowest, _LEAST_PATIENCE)
        return [
            number
            for number, lease in itertools.islice(self._leases.items(), 2 * MOST_BATCHES)
            if now - lease.since > patience * lease.copies and worker not in lease.holders
        ]
