"""Brings a log's rows together by episode, whatever their order and their number.

Rows are dealt into buckets by a hash of their episode, and wait in memory or in a temporary file.
A few buckets at a time are then put in order, which is work that fits the processor's cache.
"""

import tempfile
from collections.abc import Iterator
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcdist.arrays import Ints, record
from mcdist.compiled.kernel import kernel
from mcdist.compiled.memory import borrowed
from mcdist.errors import InputError, RunError
from mcdist.limits import LONGEST_EPISODE
from mcdist.stats.index import HashTable, Index, locate

ROW = record(episode="u8", step="f8", reward="f8", ratio="f8", pair="u4", row="u4")
"""`ratio` is of the logged probabilities, with 1 for one that is not in the log."""
Rows: TypeAlias = NDArray[Any]

_BUCKET_BITS = 9
_PART = 1 << 15  # rows
_IN_MEMORY = 12_000_000  # rows


class Spool:
    def __init__(self) -> None:
        self.size = 0
        self._chunks: list[Rows | int] = []  # the rows, or their place in the file
        self._bounds: list[Ints] = []  # where each bucket begins in each chunk
        self._file: IO[bytes] | None = None

    def add(self, *columns: NDArray[Any]) -> None:
        """The columns are those of `ROW`, but for the last."""
        rows, bounds = np.empty(len(columns[0]), ROW), np.zeros((1 << _BUCKET_BITS) + 1, np.int64)
        _deal(tuple(map(_read_only, columns)), self.size, rows, bounds)
        self.size += len(rows)
        self._bounds.append(bounds)
        self._chunks.append(rows if self.size <= _IN_MEMORY else self._spill(rows))

    def episodes(self) -> Iterator[Rows]:
        """All the rows, some whole episodes at a time, each in the order of its steps."""
        totals, first = np.sum(self._bounds, axis=0), 0
        while totals[first] < self.size:
            wanted = min(totals[first] + max(_PART, 512 * len(self._chunks)), self.size)
            last = int(np.searchsorted(totals, wanted))
            if totals[last] - totals[first] > LONGEST_EPISODE:
                raise InputError(f"An episode has about {LONGEST_EPISODE:,} rows, or more.")
            yield _in_order(self._gather(first, last, int(totals[last] - totals[first])))
            first = last

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _spill(self, rows: Rows) -> int:
        try:
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            place = self._file.tell()
            rows.tofile(self._file)
        except OSError:
            raise RunError(
                f"A log of this size needs {ROW.itemsize} bytes for each row in "
                f"{tempfile.gettempdir()}, which is full. Set TMPDIR to a larger disk."
            ) from None
        return place

    def _gather(self, first: int, last: int, count: int) -> Rows:
        gathered, filled = np.empty(count * ROW.itemsize, np.uint8), 0
        for chunk, bounds in zip(self._chunks, self._bounds, strict=True):
            start, stop = bounds[first] * ROW.itemsize, bounds[last] * ROW.itemsize
            room, filled = gathered[filled : filled + stop - start], filled + stop - start
            if isinstance(chunk, np.ndarray):
                room[:] = chunk.view(np.uint8)[start:stop]
            elif self._file is not None:
                self._file.seek(chunk + start)
                self._file.readinto(room)  # type: ignore[attr-defined]
        return gathered.view(ROW)


def _read_only(column: NDArray[Any]) -> NDArray[Any]:
    """Arrow's columns are, and a kernel would be compiled for each mixture."""
    view = np.ascontiguousarray(column).view()
    view.flags.writeable = False
    return view


def _in_order(rows: Rows) -> Rows:
    ordered = np.empty_like(rows)
    if not _group(rows, np.arange(len(rows)), Index(1, len(rows)).table, ordered):
        _group(rows, np.argsort(rows["step"]), Index(1, len(rows)).table, ordered)
    return ordered


@kernel
def _deal(columns: Any, first_row: int, rows: Rows, bounds: Ints) -> None:
    episode, step, reward, ratio, pair = columns
    shift = np.uint64(64 - _BUCKET_BITS)
    for i in range(len(rows)):
        bounds[episode[i] >> shift] += 1
    for bucket in range(1, len(bounds)):
        bounds[bucket] += bounds[bucket - 1]
    for i in range(len(rows) - 1, -1, -1):  # backwards, so that each end becomes a beginning
        bounds[episode[i] >> shift] -= 1
        row = rows[np.uint64(bounds[episode[i] >> shift])]
        row.episode, row.step, row.reward = episode[i], step[i], reward[i]
        row.ratio, row.pair, row.row = ratio[i], pair[i], first_row + i


@kernel
def _group(rows: Rows, order: Ints, episodes: HashTable, grouped: Rows) -> bool:
    """Bring each episode's rows together in the given order. Returns whether its steps are too."""
    episodes = borrowed(episodes)
    numbers, places = np.empty(len(rows), np.uint32), np.zeros(len(rows) + 1, np.uint32)
    for i in range(len(rows)):
        numbers[i] = locate(episodes, (np.int64(rows[i].episode),), True)
        places[numbers[i] + 1] += 1
    for number in range(episodes.size[0]):
        places[number + 1] += places[number]
    for i in order:
        grouped[places[numbers[i]]] = rows[i]
        places[numbers[i]] += 1
    backwards = False
    for i in range(1, len(rows)):
        before, row = grouped[i - 1], grouped[i]
        backwards |= (before.episode == row.episode) & (before.step > row.step)
    return not backwards
