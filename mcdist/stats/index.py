"""Numbers the observations as they are met, so that no model has to list its states."""

from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mcdist.arrays import Ints, Keys
from mcdist.compiled.kernel import inline, kernel
from mcdist.compiled.memory import bare, borrowed

T = TypeVar("T", bound=np.generic)

ABSENT = -1
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 / φ, which spreads neighbours evenly
_SLOTS_PER_KEY = 4  # sparse, because each collision is a mispredicted branch


class HashTable(NamedTuple):
    """The part of an index that kernels see: open addressing with linear probing."""

    slots: NDArray[np.uint32]  # [2^bits] a row + 1, or 0 where empty
    keys: Keys  # [capacity, width]
    size: Ints  # [1]
    shift: np.uint64  # 64 - bits


@inline
def locate(table: HashTable, key: Any, add: bool) -> Any:
    """The row of a key. A new key gets the next row if `add` and there is room, else `ABSENT`."""
    mixed, multiplier = np.uint64(0), _GOLDEN
    for part in range(len(key)):
        mixed, multiplier = mixed + np.uint64(key[part]) * multiplier, multiplier * _GOLDEN
    slots, keys, size, shift = bare(table)
    slot = np.int64(mixed >> shift)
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
def _locate_all(table: HashTable, keys: Keys, add: bool, rows: Ints) -> None:
    table, keys = borrowed(table), borrowed(keys)
    for i in range(len(keys)):
        rows[i] = locate(table, keys[i], add)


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
        self.add(keys)

    def find(self, keys: Keys) -> Ints:
        """The row of each key, or `ABSENT`."""
        return self._locate(keys, add=False)

    def add(self, keys: Keys) -> Ints:
        """The row of each key, with new rows for new keys."""
        rows = self._locate(keys, add=True)
        while len(self) == self.capacity and (left := rows == ABSENT).any():
            self.grow()
            rows[left] = self._locate(keys[left], add=True)
        return rows

    def grow(self) -> None:
        keys = self.keys
        self.table = Index(keys.shape[1], self.capacity * (4 if len(keys) < 1 << 18 else 2)).table
        self._locate(keys, add=True)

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
        rows = np.empty(len(keys), np.int64)
        with np.errstate(over="ignore"):  # the hash wraps around by design
            _locate_all(self.table, np.require(keys, np.int64, ("C", "W")), add, rows)
        return rows


def in_order(keys: Keys) -> Ints:
    """The permutation that sorts keys as tuples."""
    return np.lexsort(keys.T[::-1])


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
