"""Where a file's header is, which column plays which role, and what an editor calls a row."""

import contextlib
import csv
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self, TextIO

from mcdist.errors import InputError, listing

Columns = Mapping[str, Sequence[str]]
"""For each role, the names that its column may have."""

SPACES = " \t\r\u00a0\u202f\u200b\ufeff"
NOT_UTF8 = "it is not UTF-8 text. Save it as CSV UTF-8."
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # rows


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


@contextlib.contextmanager
def text_of(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        cause = NOT_UTF8 if isinstance(error, ValueError) else getattr(error, "strerror", error)
        raise InputError(f"Cannot read {path}: {cause}") from None


class Layout(NamedTuple):
    path: Path
    header: list[str]
    separator: str = ""  # none in Parquet
    skipped: int = 0  # rows down to the header, and that too

    @classmethod
    def of_text(cls, path: Path, roles: Columns) -> Self:
        """The row near the top, and the separator, that give the most of the columns we want."""
        with text_of(path) as file:
            top = list(itertools.islice(file, _HEADER_WITHIN))
            candidates = [
                cls(path, [cell.strip(SPACES) for cell in cells], separator, row)
                for separator in _SEPARATORS
                for row, cells in enumerate(csv.reader(top, delimiter=separator), start=1)
            ]
        if not candidates:
            raise InputError(f"{path} is empty.")
        best = max(candidates, key=lambda each: each._fit(roles))
        while best.header and not best.header[-1]:
            best.header.pop()
        return best

    def has(self, roles: Columns) -> bool:
        return len(self._candidates(roles)) == len(roles)

    def places(self, required: Columns, optional: Columns, advice: str) -> dict[str, int]:
        """The position of each role's column."""
        found = self._candidates({**required, **optional})
        if missing := [names[0] for role, names in required.items() if role not in found]:
            needed = ", ".join(names[0] for names in required.values())
            raise InputError(
                f"{self.path} has no column {' or '.join(map(repr, missing))}. It needs {needed}, "
                f"and its header has {listing(self.header, most=40) or 'nothing'}. {advice}".strip()
            )
        for places in (places for places in found.values() if len(places) > 1):
            twins = " and ".join(repr(self.header[place]) for place in places)
            raise InputError(f"{self.path} has the columns {twins}, which mean the same. Keep one.")
        return {role: places[0] for role, places in found.items()}

    def where(self, row: int) -> str:
        """The `row`th row that is not empty, as an editor or a spreadsheet numbers it."""
        if not self.separator:
            return f"{self.path}, row {row + 1}"
        with self.path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            records = csv.reader(file, delimiter=self.separator)
            body = itertools.islice(records, self.skipped, None)
            lines = (records.line_num for cells in body if "".join(cells).strip(SPACES))
            return f"{self.path}, row {next(itertools.islice(lines, row, None), row)}"

    def _fit(self, roles: Columns) -> tuple[int, int]:
        return len(self._candidates(roles)), len(self.header) > 1

    def _candidates(self, roles: Columns) -> dict[str, list[int]]:
        names = [_folded(name) for name in self.header]
        found = {
            role: [place for place, name in enumerate(names) if name in map(_folded, spellings)]
            for role, spellings in roles.items()
        }
        return {role: places for role, places in found.items() if places}


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
