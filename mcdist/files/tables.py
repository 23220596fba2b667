"""Transition tables and start distributions from files."""

import difflib
import re
from collections import Counter
from pathlib import Path

import numpy as np

from mcdist.errors import InputError
from mcdist.files.sheet import Sheet
from mcdist.models.table import Rows, SumError, Table

STATE = ("state", "idstatefrom", "idstate")
ACTION = ("action", "idaction")
PROBABILITY = ("probability", "prob")
_REQUIRED = {
    "state": STATE,
    "next_state": ("next_state", "idstateto"),
    "probability": PROBABILITY,
    "reward": ("reward", "cost"),
}
_OPTIONAL = {"action": ACTION, "done": ("done", "terminated")}
_MOST_COMPARED = 200_000  # pairs of labels, in the search for typos


def read_table(path: Path, minimize: bool = False) -> Table:
    with Sheet(path, _REQUIRED, _OPTIONAL) as sheet:
        states, (state, next_state) = sheet.labels("state", "next_state")
        actions, action = ["wait"], np.zeros(len(state), np.int32)
        if "action" in sheet:
            actions, (action,) = sheet.labels("action")  # type: ignore[assignment]
        done = sheet.truths("done") if "done" in sheet else np.zeros(len(state), np.bool_)
        numbers = sheet.numbers("probability"), sheet.numbers("reward")
        rows = Rows(state, action, next_state, *numbers, done)
        sheet.forget_cells()
        _refuse_typos(rows, states, sheet)
        costs = minimize or sheet.names["reward"].casefold() == "cost"
        try:
            return Table(rows, states, actions, None, costs, sheet.where)
        except SumError as error:
            for name, count in sheet.distinct_elsewhere().items():
                if count == round(error.total) > 1:
                    raise InputError(
                        f"{error.finding} The file seems to hold {count} models, told apart by the "
                        f"column {name!r}. Keep the rows of one."
                    ) from None
            raise


def read_starts(path: Path) -> dict[str, float]:
    with Sheet(path, {"state": STATE, "probability": PROBABILITY}, {}) as sheet:
        labels, (state,) = sheet.labels("state")
        chances = np.bincount(state, sheet.numbers("probability", least=0))
        return dict(zip(labels, chances, strict=True))


def _refuse_typos(rows: Rows, states: list[str], sheet: Sheet) -> None:
    """A next state without rows is terminal, so a slip of the finger would end episodes unseen."""
    has_rows = np.bincount(rows.state, minlength=len(states)) > 0
    entered = np.bincount(rows.next_state[~rows.done], minlength=len(states)) > 0
    suspects = np.flatnonzero(entered & ~has_rows)
    if not len(suspects):
        return
    known = {_canonical(states[state]): states[state] for state in np.flatnonzero(has_rows)}
    uses = Counter(rows.next_state[np.isin(rows.next_state, suspects)].tolist())
    for suspect in suspects:
        label = _canonical(states[suspect])
        meant = known.get(label)
        if meant is None and uses[suspect] <= 2 and len(suspects) * len(known) <= _MOST_COMPARED:
            numbered_alike = (each for each in known if _digits(each) == _digits(label))
            meant = next((known[each] for each in numbered_alike if _one_slip(label, each)), None)
        if meant is not None:
            row = int(np.argmax((rows.next_state == suspect) & ~rows.done))
            raise InputError(
                f"{sheet.where(row)}: the next state {states[suspect]!r} has no rows of its own, "
                f"and looks like a typo for {meant!r}. If it is a terminal state, give it a row "
                "that leads to itself with reward 0, or put true in a column 'done'."
            )


def _canonical(label: str) -> str:
    """The same for labels that differ in case, in spacing or in how a number is written."""
    label = "".join(label.casefold().split())
    return re.sub(r"(?<![\d.])0+(?=\d)|(?<=\d)\.0+$", "", label)


def _digits(label: str) -> str:
    return re.sub(r"[^\d-]", "", label)


def _one_slip(label: str, other: str) -> bool:
    """One letter added, dropped or changed, or two swapped, in a word long enough to tell."""
    changes = Counter(line[0] for line in difflib.ndiff(label, other))
    return max(len(label), len(other)) >= 4 and changes["+"] <= 1 and changes["-"] <= 1
