"""A result as JSON text, and back. Its tables may have millions of rows, and take a faster way."""

import dataclasses
import json
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec
import numpy as np

from mcdist.models.contract import Chart
from mcdist.results import Result, Run
from mcdist.stats.estimate import Estimate, Estimates
from mcdist.values import Values

_TABLES = ("states", "actions")
_NULL = msgspec.Raw(b"null")


def document(result: Result) -> Iterator[bytes]:
    """One line that holds what `to_json` gives, in pieces."""
    rest = dataclasses.replace(result, states=None, actions=None).to_json()
    yield json.dumps(rest, allow_nan=False, ensure_ascii=False)[:-1].encode(errors="replace")
    for name in _TABLES:
        if (table := getattr(result, name)) is not None:
            yield f', "{name}": ['.encode()
            row = _row_type(table.columns(0))
            for number, block in enumerate(table.blocks()):
                rows = msgspec.json.encode(list(map(row, *block.values())), enc_hook=_builtin)
                yield b"," * (number > 0) + rows[1:-1]
            yield b"]"
    yield b"}\n"


def read_document(text: bytes | msgspec.Raw) -> Result:
    fields = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    given = {name: raw for name, raw in fields.items() if raw != _NULL}
    read: Any = {name: _READERS.get(name, msgspec.json.decode)(raw) for name, raw in given.items()}
    return Result(**read)


def _row_type(names: Iterable[str]) -> Any:
    label = str | int | float | bool | tuple[Any, ...]  # so that a state never becomes a list
    fields: Any = [(name, label if name == "state" else Any) for name in names]
    return msgspec.defstruct("Row", fields, gc=False)


def _builtin(label: Any) -> Any:
    """A model's own labels may be NumPy's numbers or strings."""
    return np.asarray(label).item()


def _table(text: msgspec.Raw, by_pair: bool) -> Values:
    first = msgspec.json.decode(text, type=list[msgspec.Raw])[:1]
    names = msgspec.json.decode(first[0]) if first else ("state", "action", *Estimates._fields)
    rows = msgspec.json.decode(text, type=list[_row_type(names)])  # type: ignore[misc]
    columns = {name: list(map(operator.attrgetter(name), rows)) for name in names}
    return Values.from_columns(columns, by_pair)


def _results(text: msgspec.Raw) -> list[Result]:
    return list(map(read_document, msgspec.json.decode(text, type=list[msgspec.Raw])))


def _plainly(make: Callable[[Any], Any]) -> Callable[[msgspec.Raw], Any]:
    return lambda text: make(msgspec.json.decode(text))


_READERS: dict[str, Callable[[msgspec.Raw], Any]] = {
    **dict.fromkeys(
        ("estimate", "versus", "difference", "elo", "logged", "lift", "house_edge"),
        _plainly(Estimate.from_row),
    ),
    **dict.fromkeys(
        ("outcomes", "quantiles", "estimates", "first_actions"),
        _plainly(lambda named: {name: Estimate.from_row(row) for name, row in named.items()}),
    ),
    "curve": _plainly(lambda points: list(map(Estimate.from_row, points))),
    "chart": _plainly(lambda fields: Chart(**fields)),
    "run": _plainly(lambda fields: Run(**fields)),
    "states": lambda text: _table(text, by_pair=False),
    "actions": lambda text: _table(text, by_pair=True),
    "positions": _results,
    "results": _results,
}
