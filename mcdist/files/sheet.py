"""Every CSV and Parquet input, read by DuckDB: columns by role, and errors that name the row."""

import re
from pathlib import Path
from typing import Any, Self

import duckdb
import numpy as np

from mcdist.arrays import Bools, Floats, Ints
from mcdist.errors import InputError
from mcdist.files.layout import NOT_UTF8, SPACES, Columns, Layout

_TRUE = ("1", "1.0", "true", "t", "yes", "y")
_FALSE = ("0", "0.0", "false", "f", "no", "n", "")
_AMBIGUOUS = "could have a decimal or a thousands mark. Leave thousands marks out, or add a 0"
_MACROS = rf"""
CREATE MACRO tidy(cell) AS coalesce(trim(cell::VARCHAR, '{SPACES}'), '');
CREATE MACRO plain(cell) AS try_cast(replace(replace(tidy(cell), ',', '.'), '−', '-') AS DOUBLE);
CREATE MACRO number(cell) AS coalesce(try_cast(cell AS DOUBLE), CASE
    WHEN ends_with(cell, '%') THEN plain(rtrim(cell, '%')) / 100
    WHEN regexp_full_match(cell, '-?\d+ */ *\d+')
        THEN plain(split_part(cell, '/', 1)) / plain(split_part(cell, '/', 2))
    ELSE plain(cell) END);
CREATE MACRO grouped(cell, mark) AS
    regexp_full_match(cell, '-?[1-9]\d{{0,2}}[' || mark || ']\d{{3}}');
"""
_LABELS = r"""
CREATE OR REPLACE TABLE labels AS
WITH found AS (SELECT label, min(place) AS place FROM ({firsts}) GROUP BY label),
     kind AS (SELECT bool_and(regexp_full_match(label, '-?\d{{1,18}}')) AS whole FROM found)
SELECT label, row_number() OVER (
    ORDER BY CASE WHEN whole THEN try_cast(label AS BIGINT) END, place)::INT - 1 AS code
FROM found, kind
"""


class Sheet:
    """The rows of one file that are not empty, with each cell as trimmed text."""

    def __init__(self, path: Path, required: Columns, optional: Columns) -> None:
        settings: Any = {"autoinstall_known_extensions": False, "temp_directory": ""}
        self._db = duckdb.connect(config=settings)
        self._db.execute(f"SET enable_progress_bar = false; {_MACROS}")
        try:
            self._layout = self._open(path, {**required, **optional})
            self._places = self._layout.places(required, optional)
            self._load()
        except duckdb.Error as error:
            raise InputError(f"Cannot read {path}: {_cause(error)}") from None
        self.names = {role: self._layout.header[place] for role, place in self._places.items()}
        self.where = self._layout.where

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._db.close()

    def __contains__(self, role: str) -> bool:
        return role in self.names

    def labels(self, *roles: str) -> tuple[list[str], list[Ints]]:
        """The distinct texts in these columns, and each cell's place among them. They are in order
        of value if all are whole numbers, and otherwise in order of appearance."""
        for role in roles:
            self.refuse(role, f"{role} = ''", "is empty")
        firsts = " UNION ALL ".join(
            f"SELECT {role} AS label, {rank << 40} + min(rowid) AS place FROM cells GROUP BY label"
            for rank, role in enumerate(roles)
        )
        self._db.execute(_LABELS.format(firsts=firsts))
        codes: list[Ints] = []
        for role in roles:
            query = f"SELECT cells.rowid::INT, code FROM cells JOIN labels ON {role} = label"
            rows, found = self._db.execute(query).fetchnumpy().values()
            codes.append(np.empty(len(rows), np.int32))
            codes[-1][rows] = found
        return self._column("label FROM labels ORDER BY code").tolist(), codes

    def numbers(self, role: str) -> Floats:
        self.refuse(role, f"{role} = ''", "is missing")
        self._check_marks(role)
        numbers = np.asarray(self._column(f"coalesce(number({role}), 'NaN') FROM cells"))
        for row in np.flatnonzero(~np.isfinite(numbers))[:1]:
            self.refuse(role, f"rowid = {row}", "is not a finite number")
        return numbers

    def truths(self, role: str) -> Bools:
        self.refuse(role, f"lower({role}) NOT IN {_TRUE + _FALSE}", "is neither true nor false")
        return np.asarray(self._column(f"lower({role}) IN {_TRUE} FROM cells"))

    def forget_cells(self) -> None:
        """Free the text, once all the columns have been taken."""
        self._db.execute("DROP TABLE cells; DROP TABLE IF EXISTS labels")

    def distinct_elsewhere(self) -> dict[str, int]:
        """For each column without a role, how many different values it has."""
        return {
            name: int(self._column(f"count(DISTINCT c{place}) FROM file")[0])
            for place, name in enumerate(self._layout.header)
            if place not in self._places.values()
        }

    def refuse(self, role: str, condition: str, complaint: str) -> None:
        """Raise an error for the first cell that meets a condition in SQL, if there is one."""
        if (found := self._first(role, condition)) is not None:
            cell = f" {found[1]!r}" if found[1] else ""
            raise InputError(f"{self.where(found[0])}: the {self.names[role]}{cell} {complaint}.")

    def _open(self, path: Path, roles: Columns) -> Layout:
        """Make the view `file`, with the columns c0, c1, … and one more for cells that spill."""
        name = _quoted(re.sub(r"([][*?])", r"[\1]", str(path.resolve())))  # a name, not a glob
        if path.suffix.lower() in (".parquet", ".pq"):
            source = f"(SELECT *, '' FROM read_parquet({name}))"
            layout = Layout(
                path, self._column(f"column_name FROM (DESCRIBE {source})").tolist()[:-1]
            )
        else:
            layout = Layout.of_text(path, roles)
            columns = {f"c{place}": "VARCHAR" for place in range(len(layout.header) + 1)}
            source = (
                f"read_csv({name}, sep = {_quoted(layout.separator)}, skip = {layout.skipped}, "
                f"columns = {columns}, header = false, auto_detect = false, null_padding = true, "
                """strict_mode = false, parallel = false, quote = '"', escape = '"')"""
            )
        names = ", ".join(f"c{place}" for place in range(len(layout.header) + 1))
        self._db.execute(f"CREATE VIEW file AS FROM {source} AS _({names})")
        return layout

    def _load(self) -> None:
        layout, spill = self._layout, len(self._layout.header)
        cells = ", ".join(f"tidy(c{place}) AS {role}" for role, place in self._places.items())
        filled = " OR ".join(f"tidy(c{place}) <> ''" for place in range(spill + 1))
        self._db.execute(
            f"CREATE TABLE cells AS SELECT {cells}, tidy(c{spill}) <> '' AS spills "
            f"FROM file WHERE {filled}"
        )
        if not self._column("count(*) FROM cells")[0]:
            raise InputError(f"{layout.path} has a header but no rows.")
        if (found := self._first("spills", "spills")) is not None:
            raise InputError(
                f"{layout.where(found[0])} has more cells than the header. "
                f"Put quotes around any cell that holds a {layout.separator!r}."
            )

    def _check_marks(self, role: str) -> None:
        """Refuse a number such as 1,234 unless the file shows which mark is its decimal one."""
        semicolons = self._layout.separator == ";"
        comma = self._first(role, f"contains({role}, ',')")
        if comma is not None:
            mixed = f"has a point, though {comma[1]!r} has a comma. Use one decimal mark throughout"
            self.refuse(role, f"contains({role}, '.')", mixed)
        if semicolons == (comma is None):  # the mark is not the one that goes with the separator
            mark = "." if semicolons else ","
            doubtful = f"grouped({role}, '{mark}')"
            if not self._first(role, f"contains({role}, '{mark}') AND NOT {doubtful}"):
                self.refuse(role, doubtful, _AMBIGUOUS)

    def _first(self, role: str, condition: str) -> tuple[Any, ...] | None:
        query = f"SELECT rowid, {role} FROM cells WHERE {condition} ORDER BY rowid LIMIT 1"
        return self._db.execute(query).fetchone()

    def _column(self, selection: str) -> Any:
        return next(iter(self._db.execute(f"SELECT {selection}").fetchnumpy().values()))


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _cause(error: Exception) -> str:
    if "unicode" in str(error).lower():
        return NOT_UTF8
    return " ".join(str(error).split("\n\n")[0].split("Possible")[0].split())
