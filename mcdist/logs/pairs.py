"""The distinct states, actions and pairs of a log, and the probabilities logged for each pair."""

import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np

from mcdist.arrays import Floats, Ints, record
from mcdist.compiled.kernel import kernel
from mcdist.files.layout import SPACES
from mcdist.files.runs import unguarded
from mcdist.stats.index import Index

_SEEN = record(count="f8", behavior="f8", target="f8", behavior_varies="?", target_varies="?")
_ALIKE = 1e-4  # allows for the rounding in a file


class EmptyLabel(Exception):
    """Its arguments are the row within the batch, and the column."""


class Pairs:
    def __init__(self) -> None:
        self.states: dict[tuple[str, ...], int] = {}
        self.actions: dict[str, int] = {}
        self._numbers: dict[tuple[int, int], int] = {}
        self._hashes, self._pair_of_hash = Index(1), np.zeros(0, np.uint32)
        self._seen = np.zeros(0, _SEEN)

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def state(self) -> Ints:
        """[pairs]"""
        return np.array([state for state, _ in self._numbers])

    @property
    def action(self) -> Ints:
        return np.array([action for _, action in self._numbers])

    @property
    def seen(self) -> Any:
        """[pairs]: the count, the first probabilities, and whether those were always the same."""
        return self._seen[: len(self)]

    def by_state(self, amounts: Any) -> Floats:
        return np.asarray(np.bincount(self.state, amounts), np.float64)

    def spellings(self, hashes: Ints) -> tuple[Ints, Ints]:
        """For rows with these hashes of their cells: each one's spelling, and a row for each new
        spelling. Only those rows' cells need ever be looked at."""
        known = len(self._hashes)
        spellings = self._hashes.add(hashes.view(np.int64)[:, None])
        examples, new = (
            np.empty(len(self._hashes) - known, np.int64),
            np.flatnonzero(spellings >= known),
        )
        examples[spellings[new[::-1]] - known] = new[::-1]
        return spellings, examples

    def add(
        self,
        spellings: Ints,
        examples: Ints,
        cells: Callable[[Ints], list[list[Any]]],
        chances: tuple[Floats, Floats],
    ) -> Ints:
        """Each row's pair. `cells` gives the state's columns and then the action's."""
        rows = zip(examples.tolist(), *cells(examples), strict=True)
        new = np.array([self._number(row, labels) for row, *labels in rows], np.uint32)
        self._pair_of_hash = np.append(self._pair_of_hash, new)
        self._seen = self._hashes.fit(self._seen)
        pairs = self._pair_of_hash[spellings]
        _observe(pairs, *chances, self._seen)
        return pairs

    def _number(self, row: int, cells: list[Any]) -> int:
        *state, action = labels = ["" if cell is None else _tidy(str(cell)) for cell in cells]
        if "" in labels:
            raise EmptyLabel(row, labels.index(""))
        pair = (
            self.states.setdefault(tuple(state), len(self.states)),
            self.actions.setdefault(action, len(self.actions)),
        )
        return self._numbers.setdefault(pair, len(self._numbers))


def _tidy(cell: str) -> str:
    return unguarded(unicodedata.normalize("NFC", cell.strip(SPACES)))


@kernel
def _observe(pairs: Ints, behavior: Floats, target: Floats, seen: Any) -> None:
    for i in range(len(pairs)):
        pair = seen[pairs[i]]
        if pair.count:
            pair.behavior_varies |= abs(pair.behavior - behavior[i]) > _ALIKE
            pair.target_varies |= abs(pair.target - target[i]) > _ALIKE
        else:
            pair.behavior, pair.target = behavior[i], target[i]
        pair.count += 1
