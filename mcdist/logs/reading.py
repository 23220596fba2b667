"""Reads a log in one pass, and refuses a bad row by its number."""

import bisect
import contextlib
import glob
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from mcdist.arrays import Floats
from mcdist.errors import InputError, check_choice, listing
from mcdist.files.streaming import Rereading, StreamedSheet
from mcdist.limits import MAX_LOG_PAIRS, MAX_LOG_ROWS
from mcdist.logs.ahead import ahead
from mcdist.logs.pairs import EmptyLabel, Pairs
from mcdist.logs.spool import Spool

ROLES = {
    "episode": ("episode", "episode_id", "eps_id"),
    "step": ("step", "timestep"),
    "state": ("state",),
    "action": ("action",),
    "reward": ("reward",),
    "behavior_prob": ("behavior_prob", "behaviour_prob", "propensity", "propensity_score"),
    "target_prob": ("target_prob",),
}
_NUMBERS = ("step", "reward", "behavior_prob", "target_prob")
_ADVICE = "Name yours with --column ROLE=NAME."
_FEW_PAIRS, _VISITS = 20_000, 4  # beyond so many, pairs need so many visits each to be discrete


class Log:
    """`needs` says for each role that the log must have why, in words that end an error."""

    def __init__(
        self, source: Any, names: Mapping[str, str | Sequence[str]], needs: Mapping[str, str]
    ) -> None:
        self._named, self._needs = _named(names), needs
        self._keeps_states, self._care = True, 0
        sources = _sources(source)
        self.spool = Spool()
        while True:
            self.pairs, self.roles = Pairs(), set[str]()
            self.lowest_step = np.inf
            self._firsts: list[int] = []
            self._places: list[Callable[[int], str]] = []
            try:
                for number, each in enumerate(sources):
                    self._read(each, number)
                break
            except Rereading as again:
                self._care |= again.care
                self.spool.close()
                self.spool = Spool()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.spool.close()

    @property
    def has_states(self) -> bool:
        """Whether the pairs tell all the log's states apart, and those come up again and again."""
        return self._keeps_states and "action" in self.roles and self._repeats(0)

    def where(self, row: int) -> str:
        file = bisect.bisect_right(self._firsts, row) - 1
        return self._places[file](row - self._firsts[file])

    def _read(self, source: Any, number: int) -> None:
        optional = {role: ROLES[role] for role in ROLES.keys() - self._named.keys() - {"reward"}}
        required = {"reward": ROLES["reward"]} | self._named
        with StreamedSheet(source, required, optional, _ADVICE) as sheet:
            self._check_roles(sheet)
            self._firsts.append(self.spool.size)
            self._places.append(sheet.where)
            states = [role for role in sheet.names if role.startswith("state")]
            labels = [*states * self._keeps_states, "action"] if "action" in sheet else []
            numbers = [role for role in _NUMBERS if role in self.roles]
            extra = {role: role for role in labels} | {
                "pair": f"hash({', '.join(labels) or 0})",
                "episode": f"hash({number}, rowid)",
            }
            if "episode" in sheet:
                extra["episode"] = sheet.label_hash("episode")
            with contextlib.closing(ahead(sheet.batches(numbers, extra, self._care))) as batches:
                for batch in batches:
                    self._add(sheet, batch, labels, self.spool.size - self._firsts[-1])

    def _add(self, sheet: StreamedSheet, batch: Any, labels: list[str], first: int) -> None:
        if self.spool.size + len(batch) > MAX_LOG_ROWS:
            raise InputError(f"The log has over {MAX_LOG_ROWS:,} rows, which is the limit.")
        if batch["episode"].null_count:
            row = first + batch["episode"].is_null().to_pylist().index(True)
            raise InputError(f"{sheet.where(row)}: the {sheet.names['episode']} is empty.")
        ones = np.ones(len(batch))
        ones.flags.writeable = False
        step, reward, behavior, target = (
            _array(batch[role]) if role in self.roles else ones for role in _NUMBERS
        )
        self.lowest_step = min(self.lowest_step, step.min())
        _check_chances(sheet, "behavior_prob", behavior, first)
        _check_chances(sheet, "target_prob", target, first)

        spellings, examples = self.pairs.spellings(_array(batch["pair"]))
        if len(labels) > 1:
            self._check_room(len(examples), len(batch))

        def cells(rows: Any) -> list[list[Any]]:
            found = [[c[row].as_py() for row in rows.tolist()] for c in map(batch.column, labels)]
            return found or [["any"] * len(rows)]

        try:
            pairs = self.pairs.add(spellings, examples, cells, (behavior, target))
        except EmptyLabel as empty:
            row, name = first + empty.args[0], sheet.names[labels[empty.args[1]]]
            raise InputError(f"{sheet.where(row)}: the {name} is empty.") from None
        with np.errstate(over="ignore"):
            self.spool.add(_array(batch["episode"]), step, reward, target / behavior, pairs)

    def _repeats(self, more_pairs: int, more_rows: int = 0) -> bool:
        return (len(self.pairs) + more_pairs) * _VISITS <= self.spool.size + more_rows

    def _check_room(self, more_pairs: int, more_rows: int) -> None:
        """States that hardly ever repeat are dropped, unless the target depends on them."""
        pairs = len(self.pairs) + more_pairs
        if "state" not in self._needs and (
            pairs > MAX_LOG_PAIRS
            or (pairs > _FEW_PAIRS and not self._repeats(more_pairs, more_rows))
        ):
            self._keeps_states = False
            raise Rereading(0)
        if pairs > MAX_LOG_PAIRS:
            raise InputError(
                f"The log has over {MAX_LOG_PAIRS:,} pairs of a state and an action, which is the "
                "limit. Give both probabilities as columns, and the states will not be needed."
            )

    def _check_roles(self, sheet: StreamedSheet) -> None:
        needs, roles = dict(self._needs), set(sheet.names) - self._ignored()
        if roles & {"episode", "step"}:
            needs["episode"] = "It has steps, so it must say to which episode each belongs."
            needs["step"] = "It has episodes, so it must say in which order their rows come."
        for role in (role for role in needs if role not in roles and needs[role]):
            raise InputError(
                f"{sheet.name} has no column {role!r}. {needs[role]} Its header has "
                f"{listing(sheet.header, most=40)}: name one with --column {role}=NAME."
            )
        if self._firsts and roles != self.roles:
            differing = listing(sorted(roles ^ self.roles))
            raise InputError(
                f"{sheet.name} and the files before it differ in the column {differing}."
            )
        self.roles = roles

    def _ignored(self) -> set[str]:
        return {"behavior_prob", "target_prob"} - self._needs.keys()


def _array(column: Any) -> Any:
    return np.from_dlpack(column)  # `to_numpy` would import pandas, which takes half a second


def _named(names: Mapping[str, str | Sequence[str]]) -> dict[str, Sequence[str]]:
    """A state's further columns become the roles state1, state2, …"""
    named: dict[str, Sequence[str]] = {}
    for role, given in names.items():
        check_choice("--column's role", role := role.replace("behaviour", "behavior"), list(ROLES))
        columns = [given] if isinstance(given, str) else list(given)
        if role == "state":
            columns = [part for column in columns for part in column.split(",")]
        elif len(columns) != 1:
            raise InputError(f"Only the state can have several columns, and not the {role}.")
        named |= {f"{role}{place or ''}": [name] for place, name in enumerate(columns)}
    return named


def _sources(source: Any) -> list[Any]:
    if isinstance(source, list | tuple):
        return list(dict.fromkeys(file for each in source for file in _sources(Path(each))))
    if not isinstance(source, str | os.PathLike):
        return [source]
    with contextlib.suppress(OSError):
        if Path(source).exists():
            return [Path(source)]
    if not (files := sorted(glob.glob(os.fspath(source), recursive=True))):  # noqa: PTH207
        raise InputError(f"There is no file {os.fspath(source)}.")
    return list(map(Path, files))


def _check_chances(sheet: StreamedSheet, role: str, chances: Floats, first: int) -> None:
    lowest, highest = chances.min(), chances.max()
    if lowest < 0:
        wrong, complaint = chances < 0, "is negative. If it is a logarithm, give its exponential"
    elif highest > 1 + 1e-6:
        wrong, complaint = chances > 1 + 1e-6, "is above 1. It must be a probability"
    elif lowest == 0 and role == "behavior_prob":
        wrong, complaint = chances == 0, "says that the action could not be taken, and it was"
    else:
        return
    row = int(np.argmax(wrong))
    raise InputError(
        f"{sheet.where(first + row)}: the {sheet.names[role]} {chances[row]:g} {complaint}."
    )
