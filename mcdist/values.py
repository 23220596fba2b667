"""A result's table of estimates, by state or by pair of a state and an action."""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mcdist.arrays import Keys
from mcdist.models.contract import Label
from mcdist.models.space import Space
from mcdist.stats.estimate import Estimate, Estimates
from mcdist.stats.index import in_order

_KINDS = {"state": object, "action": object, "close": np.bool_, "n": np.int64}
_BLOCK = 1 << 12  # rows


class Values(Mapping[Any, Estimate]):
    """Estimates by state or by pair: `states[20, 10, 0]`, `actions["tired", "rest"]`."""

    def __init__(self, columns: dict[str, NDArray[Any]], by_pair: bool) -> None:
        self._columns, self._by_pair = columns, by_pair

    @classmethod
    def of(cls, space: Space, keys: Keys, estimates: Estimates, **extra: NDArray[Any]) -> Self:
        """A key with one part more than an observation ends in an action. `extra` columns have a
        row for each key, and one named `action` holds actions' numbers."""
        by_pair, order = keys.shape[1] > space.width, in_order(keys)
        states = keys.take(order, axis=0)[:, : space.width]
        new = np.ones(len(states), np.bool_)
        new[1:] = (states[1:] != states[:-1]).any(axis=1)
        columns = {"state": _array("state", space.model.state_labels(states[new]))}
        columns["state"] = columns["state"][new.cumsum() - 1]
        if (actions := keys[:, -1] if by_pair else extra.pop("action", None)) is not None:
            columns["action"] = _array("action", space.action_labels)[actions[order]]
        numbers = estimates._asdict() | extra
        return cls(columns | {name: each[order] for name, each in numbers.items()}, by_pair)

    @classmethod
    def from_columns(cls, columns: Mapping[str, Sequence[Any]], by_pair: bool) -> Self:
        """The opposite of `columns`."""
        return cls({name: _array(name, cells) for name, cells in columns.items()}, by_pair)

    def __len__(self) -> int:
        return len(self._columns["state"])

    def __iter__(self) -> Iterator[Any]:
        if self._by_pair:
            return zip(self._columns["state"], self._columns["action"], strict=True)
        return iter(self._columns["state"])

    def __getitem__(self, label: Any) -> Estimate:
        estimates: Any = map(self._columns.get, Estimates._fields)
        return Estimates(*estimates).at(self._places[label])

    def __repr__(self) -> str:
        return f"<{len(self):,} values>"

    def columns(self, most: int | None = None) -> dict[str, Sequence[Any]]:
        """The whole table, with None for a number that does not exist. A data frame takes this."""
        return self._block(slice(most))

    def blocks(self) -> Iterator[dict[str, Sequence[Any]]]:
        """The same, a few rows at a time, since Python's numbers take four times the memory."""
        return (self._block(slice(at, at + _BLOCK)) for at in range(0, len(self), _BLOCK))

    def rows(self, most: int | None = None) -> Iterator[dict[str, Any]]:
        columns = self.columns(most)
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))

    def to_frame(self) -> Any:
        import pandas

        return pandas.DataFrame(self._columns).infer_objects()

    def policy(self) -> dict[Label, Label]:
        return dict(zip(self._columns["state"], self._columns["action"], strict=True))

    def close_calls(self) -> set[Label]:
        return set(itertools.compress(self._columns["state"], self._columns.get("close", ())))

    def updated(self, pairs: Mapping[tuple[Label, Label], Estimate]) -> "Values":
        rows = [{"state": s, "action": a, **vars(each)} for (s, a), each in pairs.items()]
        kept = np.fromiter((pair not in pairs for pair in self), np.bool_)
        columns = {
            name: np.append(_array(name, [row[name] for row in rows]), column[kept])
            for name, column in self._columns.items()
        }
        return Values(columns, by_pair=True)

    def _block(self, rows: slice) -> dict[str, Sequence[Any]]:
        return {name: _listed(column[rows]) for name, column in self._columns.items()}

    @functools.cached_property
    def _places(self) -> dict[Any, int]:
        return {label: place for place, label in enumerate(self)}


def _array(name: str, cells: Sequence[Any]) -> NDArray[Any]:
    return np.fromiter(cells, _KINDS.get(name, np.float64), len(cells))


def _listed(column: NDArray[Any]) -> list[Any]:
    if column.dtype.kind == "f" and not (finite := np.isfinite(column)).all():
        column = np.where(finite, column, np.array(None))
    return list(column.tolist())
