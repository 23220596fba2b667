"""When checkpoints are made, and where an executor hands them in."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any

from mcdist.engine.books import Books
from mcdist.engine.job import Progress

_SOONEST, _USUAL = 0.5, 3.0  # seconds between checkpoints
_SHARE = 0.01  # of the time, which spaces out those of a large table


class Journal:
    """Keeps the checkpoints of a command's jobs. This one keeps none."""

    def begin(self, books: Books[Any]) -> None:
        """The next job begins. Put back into its books whatever is kept of it."""

    def keep(self, checkpoint: Callable[[], bytes], progress: Progress) -> None:
        """The job goes on."""

    def end(self, books: Books[Any]) -> None:
        """The job has finished, or is interrupted."""


class Pace:
    def __init__(self) -> None:
        self._began = time.monotonic()
        self._next = self._began + _SOONEST

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next

    @contextlib.contextmanager
    def checkpointing(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        now = time.monotonic()
        self._next = now + max(min(now - self._began, _USUAL), (now - began) / _SHARE)
