"""Hands out batches, and merges what comes back in the order in which it was planned."""

import time
from typing import Generic

from mcdist import errors
from mcdist.engine import wire
from mcdist.engine.books import Books, L
from mcdist.engine.job import Batch, Folding, Job, Message

_TO_RECEIVE = 1.5e-9  # seconds for a byte


class Learner(Generic[L]):
    def __init__(self, job: Job[L], books: Books[L]) -> None:
        self.job, self.books = job, books
        self._assigned = books.merged
        self._waiting: dict[int, Message] = {}
        self._origin: float | None = None

    def unassigned(self) -> int:
        return 0 if self.books.closed else max(self.books.ledger.planned() - self._assigned, 0)

    def assign(self, most: int, in_flight: int) -> list[Batch]:
        """Up to `most` batches, while no more than `in_flight` are out and not yet merged."""
        if self._origin is None:
            self._origin = time.perf_counter() - self.books.seconds
        first = self._assigned
        self._assigned += max(
            min(most, self.books.merged + in_flight - first, self.unassigned()), 0
        )
        return [self.books.ledger.batch(number) for number in range(first, self._assigned)]

    def receive(self, packet: bytes | memoryview) -> int:
        """Returns the number of the packet's batch."""
        self.books.bytes_received += len(packet)
        self.accept(report := wire.unpack(packet))
        return int(report["batch"])

    def accept(self, report: Message) -> None:
        """Take a worker's report. A second one for the same batch is dropped."""
        books, number = self.books, report["batch"]
        if not books.merged <= number < self._assigned or number in self._waiting or books.closed:
            return
        if "trajectories" in report and isinstance(self.job, Folding):
            books.trajectory_batches += 1
            report = {"summary": self.job.fold(report["trajectories"])}
        self._waiting[number] = report
        while books.merged in self._waiting and not books.closed:
            self._merge(books.ledger.batch(books.merged), self._waiting.pop(books.merged))
            books.merged += 1

    def _merge(self, batch: Batch, report: Message) -> None:
        began = time.perf_counter()
        self.books.seconds = began - (self._origin or 0.0)
        try:
            if "failure" in report:
                kind, text = report["failure"]
                raise getattr(errors, kind, errors.InputError)(text)
            self.books.ledger.merge(batch, report["summary"], self.books.seconds)
        except errors.McdistError as error:
            self.books.failure = error
        self.books.serial += time.perf_counter() - began + _TO_RECEIVE * wire.size(report)
