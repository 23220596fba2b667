"""Finds the steps that a log repeats, and those that it has lost."""

import math

import numpy as np

from mcdist.arrays import record
from mcdist.compiled.kernel import kernel
from mcdist.errors import InputError
from mcdist.logs.reading import Log
from mcdist.logs.spool import Rows

_NOWHERE = 2**32
_MOSTLY = 0.9
_FOUND = record(
    **dict.fromkeys(("twice", "original", "gap", "late", "counted", "later_rows"), "i8"),
    **dict.fromkeys(("on_time", "episodes"), "i8"),
    origin="f8",
)


class Steps:
    """Steps may be any rising numbers, such as times. But where nearly all count up by 1 from one
    origin, those that do not have lost a row, and with it a reward and a ratio."""

    def __init__(self, log: Log) -> None:
        self._log, self._found = log, np.zeros(1, _FOUND)
        self._found[["twice", "gap", "late"]] = _NOWHERE, _NOWHERE, _NOWHERE
        self._found["origin"] = log.lowest_step

    def look(self, rows: Rows) -> None:
        _look(rows, self._found)

    def check(self) -> None:
        found, where = self._found[0], self._log.where
        if found.twice != _NOWHERE:
            raise InputError(
                f"{where(found.twice)}: its episode already has this step, in "
                f"{where(found.original)}. Remove one, or give each episode a name of its own."
            )
        if found.counted < _MOSTLY * found.later_rows:
            return
        late = found.late if found.on_time >= _MOSTLY * found.episodes else math.inf
        if (row := min(found.gap, late)) < _NOWHERE:
            raise InputError(
                f"{where(int(row))}: its episode lacks the step before this one. Put that row "
                "back, or leave the whole episode out."
            )


@kernel
def _look(rows: Rows, findings: Rows) -> None:
    found = findings[0]
    counted = episodes = on_time = 0
    for i in range(len(rows)):
        before, row = rows[max(i - 1, 0)], rows[i]
        begins, rise = (i == 0) | (before.episode != row.episode), row.step - before.step
        in_line = (begins & (row.step == found.origin)) | ((not begins) & (rise == 1))
        episodes, on_time = episodes + begins, on_time + (begins & in_line)
        counted += in_line & (not begins)
        if in_line:
            continue
        if begins:
            found.late = min(found.late, row.row)
        elif rise:
            found.gap = min(found.gap, row.row)
        elif max(row.row, before.row) < found.twice:
            found.twice, found.original = max(row.row, before.row), min(row.row, before.row)
    found.counted, found.later_rows = (
        found.counted + counted,
        found.later_rows + len(rows) - episodes,
    )
    found.on_time, found.episodes = found.on_time + on_time, found.episodes + episodes
