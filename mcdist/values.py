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


class Values(Mapping[Any, Estimate]):
    """Estimates by state or by pair: `states[20, 10, 0]`, `actions["tired", "rest"]`."""

    def __init__(
        self, states: Sequence[Label], estimates: Estimates, extra: dict[str, Any], by_pair: bool
    ) -> None:
        self._states, self._estimates = states, estimates
        self._extra, self._by_pair = extra, by_pair

    @classmethod
    def of(cls, space: Space, keys: Keys, estimates: Estimates, **extra: NDArray[Any]) -> Self:
        """A key with one part more than an observation ends in an action. `extra` columns have a
        row for each key, and one named `action` holds actions' numbers."""
        order, by_pair = in_order(keys), keys.shape[1] > space.width
        extra = {name: column[order] for name, column in extra.items()}
        if by_pair:
            extra = {"action": keys[order, -1], **extra}
        if "action" in extra:
            extra["action"] = np.array(space.action_labels, object)[extra["action"]]
        states = space.model.state_labels(keys[order, : space.width])
        return cls(states, estimates.take(order), extra, by_pair)

    @classmethod
    def from_rows(cls, rows: list[dict[str, Any]], by_pair: bool) -> Self:
        names = rows[0] if rows else ("state", *Estimates._fields)
        columns = {name: [row[name] for row in rows] for name in names}
        states = [tuple(each) if isinstance(each, list) else each for each in columns.pop("state")]
        kinds = {"action": object, "close": np.bool_, "n": np.int64}
        arrays: Any = {k: np.array(each, kinds.get(k, np.float64)) for k, each in columns.items()}
        return cls(states, Estimates(*map(arrays.pop, Estimates._fields)), arrays, by_pair)

    def __len__(self) -> int:
        return len(self._states)

    def __iter__(self) -> Iterator[Any]:
        if self._by_pair:
            return zip(self._states, self._extra["action"], strict=True)
        return iter(self._states)

    def __getitem__(self, label: Any) -> Estimate:
        return self._estimates.at(self._places[label])

    def __repr__(self) -> str:
        return f"<{len(self):,} values>"

    def columns(self, most: int | None = None) -> dict[str, Sequence[Any]]:
        """The whole table, with None for a number that does not exist. A data frame takes this."""
        numbers = {k: each[:most] for k, each in (self._estimates._asdict() | self._extra).items()}
        action = {"action": numbers.pop("action").tolist()} if "action" in numbers else {}
        return {"state": self._states[:most], **action} | {
            name: _listed(column) for name, column in numbers.items()
        }

    def updated(self, pairs: Mapping[tuple[Label, Label], Estimate]) -> "Values":
        rows = [{"state": s, "action": a, **vars(each)} for (s, a), each in pairs.items()]
        rows += [row for row in self.rows() if (row["state"], row["action"]) not in pairs]
        return Values.from_rows(rows, by_pair=True)

    def close_calls(self) -> set[Label]:
        return set(itertools.compress(self._states, self._extra.get("close", ())))

    def to_frame(self) -> Any:
        import pandas

        return pandas.DataFrame(self.columns())

    def policy(self) -> dict[Label, Label]:
        return dict(zip(self._states, self._extra["action"], strict=True))

    def rows(self, most: int | None = None) -> Iterator[dict[str, Any]]:
        columns = self.columns(most)
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))

    @functools.cached_property
    def _places(self) -> dict[Any, int]:
        return {label: place for place, label in enumerate(self)}


def _listed(column: NDArray[Any]) -> list[Any]:
    if column.dtype.kind == "f":
        column = np.where(np.isfinite(column), column, np.array(None))
    return list(column.tolist())
