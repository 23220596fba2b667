"""Numbers the observations as they are met, so that no model has to list its states."""

import math
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mcdist.arrays import Ints, Keys
from mcdist.compiled.kernel import inline, kernel
from mcdist.compiled.memory import AHEAD, bare, borrowed, prefetch

T = TypeVar("T", bound=np.generic)

ABSENT = -1
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 / φ, which spreads neighbours evenly
_SLOTS_PER_KEY = 4  # sparse, because each collision is a mispredicted branch
_CACHED = 1 << 14  # keys; a larger table does not fit the processor's cache


class HashTable(NamedTuple):
    """The part of an index that kernels see: open addressing with linear probing."""

    slots: NDArray[np.uint32]  # [2^bits] a row + 1, or 0 where empty
    keys: Keys  # [capacity, width]
    size: Ints  # [1]
    shift: np.uint64  # 64 - bits


@inline
def _home(key: Any, shift: Any) -> Any:
    mixed, multiplier = np.uint64(0), _GOLDEN
    for part in range(len(key)):
        mixed, multiplier = mixed + np.uint64(key[part]) * multiplier, multiplier * _GOLDEN
    if len(key) > 1:  # or the points of a large grid would fall in clumps
        mixed = (mixed ^ (mixed >> np.uint64(32))) * _GOLDEN
    return np.int64(mixed >> shift)


@inline
def locate(table: HashTable, key: Any, add: bool) -> Any:
    """The row of a key. A new key gets the next row if `add` and there is room, else `ABSENT`."""
    slots, keys, size, shift = bare(table)
    slot = _home(key, shift)
    while slots[slot]:
        row, differences = np.int64(slots[slot]) - 1, 0
        for part in range(len(key)):
            differences |= keys[row * len(key) + part] ^ key[part]
        if not differences:
            return row
        slot = (slot + 1) & (len(table.slots) - 1)
    row = size[0]
    if not add or row == len(table.keys):
        return ABSENT
    for part in range(len(key)):
        keys[row * len(key) + part] = key[part]
    slots[slot] = size[0] = row + 1
    return row


@kernel
def _locate_all(table: HashTable, keys: Keys, add: bool, rows: Ints) -> int:
    """Returns how many keys it got through before the table was full."""
    table, keys = borrowed(table), borrowed(keys)
    far = (len(keys) - 2 * AHEAD) * (len(table.keys) > _CACHED)
    for i in range(len(keys)):
        if i < far:  # first a key's slot, and then what that holds
            prefetch(table.slots, _home(keys[i + 2 * AHEAD], table.shift))
            held = table.slots[_home(keys[i + AHEAD], table.shift)]
            prefetch(table.keys, (np.int64(held) - 1) * keys.shape[1])
        rows[i] = locate(table, keys[i], add)
        if add and rows[i] == ABSENT:
            return i
    return len(keys)


class Index:
    """Gives each distinct key a row: 0, 1, 2, … in the order of arrival."""

    KEPT = ("keys",)

    def __init__(self, width: int, capacity: int = 1024) -> None:
        bits = (capacity * _SLOTS_PER_KEY - 1).bit_length()
        self.table = HashTable(
            slots=np.zeros(1 << bits, np.uint32),
            keys=np.zeros((capacity, width), np.int64),
            size=np.zeros(1, np.int64),
            shift=np.uint64(64 - bits),
        )

    def __len__(self) -> int:
        return int(self.table.size[0])

    @property
    def capacity(self) -> int:
        return len(self.table.keys)

    @property
    def keys(self) -> Keys:
        return self.table.keys[: len(self)]

    @keys.setter
    def keys(self, keys: Keys) -> None:
        self.table = Index(keys.shape[1]).table
        self.reserve(len(keys))
        self.add(keys)

    def find(self, keys: Keys) -> Ints:
        """The row of each key, or `ABSENT`."""
        return self._locate(keys, add=False)

    def add(self, keys: Keys) -> Ints:
        """The row of each key, with new rows for new keys."""
        return self._locate(keys, add=True)

    def reserve(self, capacity: int) -> None:
        """Make room for so many keys in all."""
        keys, grown = self.keys, self.capacity
        while grown < capacity:
            grown *= 4 if grown < 1 << 18 else 2
        if grown > self.capacity:
            self.table = Index(keys.shape[1], grown).table
            self.add(keys)

    def fit(self, column: NDArray[T], fill: Any = 0) -> NDArray[T]:
        """A column that is kept beside the index, lengthened to its capacity if need be."""
        if len(column) == self.capacity:
            return column
        longer = np.zeros((self.capacity, *column.shape[1:]), column.dtype)  # paged in when used
        longer[: len(column)] = column
        if fill:
            longer[len(column) :] = fill
        return longer

    def _locate(self, keys: Keys, add: bool) -> Ints:
        keys, rows, done = np.require(keys, np.int64, ("C", "W")), np.empty(len(keys), np.int64), 0
        with np.errstate(over="ignore"):  # the hash wraps around by design
            while True:
                done += _locate_all(self.table, keys[done:], add, rows[done:])
                if done == len(keys):
                    return rows
                self.reserve(self.capacity + 1)


def in_order(keys: Keys) -> Ints:
    """The permutation that sorts distinct keys as tuples."""
    spans = [range(int(part.min(initial=0)), int(part.max(initial=0)) + 1) for part in keys.T]
    if math.prod(span.stop - span.start for span in spans) >= 2**63:
        return np.lexsort(keys.T[::-1])
    packed = np.zeros(len(keys), np.int64)  # one number sorts several times as fast
    for part, span in zip(keys.T, spans, strict=True):
        packed = packed * len(span) + (part - span.start)
    return np.argsort(packed)


class Counts:
    """A count for each key that has been met."""

    KEPT = ("index", "_counts")

    def __init__(self, width: int) -> None:
        self.index = Index(width)
        self._counts = np.zeros(self.index.capacity, np.int64)

    @property
    def counts(self) -> Ints:
        return self._counts[: len(self.index)]

    def add(self, keys: Keys, counts: Ints) -> None:
        """The keys must be distinct."""
        rows = self.index.add(keys)
        self._counts = self.index.fit(self._counts)
        self._counts[rows] += counts
