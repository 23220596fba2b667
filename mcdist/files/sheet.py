"""Every CSV and Parquet input, read by DuckDB: columns by role, and errors that name the row."""

import re
from pathlib import Path
from typing import Any, Self

import duckdb
import numpy as np

from mcdist.arrays import Bools, Floats, Ints
from mcdist.errors import InputError
from mcdist.files.layout import NOT_UTF8, SPACES, Columns, Layout, text_of

_TRUE = ("1", "1.0", "true", "t", "yes", "y")
_FALSE = ("0", "0.0", "false", "f", "no", "n", "")
_NO_NUMBER = "is not a finite number"
_AMBIGUOUS = "could have a decimal or a thousands mark. Leave thousands marks out, or add a 0"
_MACROS = rf"""
CREATE MACRO tidy(cell) AS coalesce(nfc_normalize(trim(cell::VARCHAR, '{SPACES}')), '');
CREATE MACRO digits(cell) AS translate(rtrim(tidy(cell), '%'), '−{SPACES}', '-');
-- Whether a cell can be a number with this decimal mark, and the other one between thousands.
CREATE MACRO fits(cell, mark, other) AS NOT contains(cell::VARCHAR, other) AND
    NOT regexp_matches(cell::VARCHAR, '[' || mark || '].*[' || mark || ']') OR
    regexp_full_match(
        digits(cell), '-?[1-9]\d{{0,2}}([' || other || ']\d{{3}})+([' || mark || ']\d*)?');
CREATE MACRO plain(text, mark, other) AS
    try_cast(replace(replace(text, other, ''), mark, '.') AS DOUBLE);
CREATE MACRO number(cell, mark, other) AS CASE
    WHEN regexp_full_match(digits(cell), '-?\d+/\d+')
    THEN split_part(digits(cell), '/', 1)::DOUBLE / split_part(digits(cell), '/', 2)::DOUBLE
    ELSE plain(digits(cell), mark, other) / if(ends_with(tidy(cell), '%'), 100, 1) END;
"""
# Cells are tidied once they are distinct, which is the less work.
_LABELS = r"""
CREATE OR REPLACE TABLE labels AS
WITH found AS (SELECT cell, tidy(cell) AS label, min(place) AS place FROM ({firsts}) GROUP BY cell),
     kind AS (SELECT bool_and(regexp_full_match(label, '-?\d{{1,18}}')) AS whole FROM found),
     placed AS (SELECT cell, label, min(place) OVER (PARTITION BY label) AS place FROM found)
SELECT cell, label, dense_rank() OVER (
    ORDER BY CASE WHEN whole THEN try_cast(label AS BIGINT) END, place)::INT - 1 AS code
FROM placed, kind
"""


class Sheet:
    """The rows of one file that are not empty."""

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
        firsts = " UNION ALL ".join(
            f"SELECT {role} AS cell, {rank << 40} + min(rowid) AS place FROM cells GROUP BY cell"
            for rank, role in enumerate(roles)
        )
        self._db.execute(_LABELS.format(firsts=firsts))
        labels = self._column("any_value(label) FROM labels GROUP BY code ORDER BY code").tolist()
        for role in roles if "" in labels else ():
            self.refuse(role, f"tidy({role}) = ''", "is empty")
        codes: list[Ints] = []
        for role in roles:
            query = f"SELECT cells.rowid::INT, code FROM cells JOIN labels ON {role} = cell"
            rows, found = self._db.execute(query).fetchnumpy().values()
            codes.append(np.empty(len(rows), np.int32))
            codes[-1][rows] = found
        return labels, codes

    def numbers(self, role: str, least: float = -np.inf) -> Floats:
        numbers = np.asarray(
            self._column(f"coalesce(try_cast({role} AS DOUBLE), 'NaN') FROM cells")
        )
        if self._layout.separator == ";" or not np.isfinite(numbers).all():
            self.refuse(role, f"tidy({role}) = ''", "is missing")
            numbers = np.asarray(self._column(f"coalesce({self._number(role)}, 'NaN') FROM cells"))
        for row in np.flatnonzero(~np.isfinite(numbers))[:1]:
            self.refuse(role, f"rowid = {row}", _NO_NUMBER)
        for row in np.flatnonzero(numbers < least)[:1]:
            self.refuse(role, f"rowid = {row}", f"is below {least:g}")
        return numbers

    def truths(self, role: str) -> Bools:
        self.refuse(role, f"lower(tidy({role})) NOT IN {_TRUE + _FALSE}", "is not true or false")
        return np.asarray(self._column(f"lower(tidy({role})) IN {_TRUE} FROM cells"))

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
            with text_of(path):  # names the cause if it cannot be opened, and notes it as an input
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
                """strict_mode = false, quote = '"', escape = '"', """
                f"parallel = {not layout.has_quotes()})"
            )
        names = ", ".join(f"c{place}" for place in range(len(layout.header) + 1))
        self._db.execute(f"CREATE VIEW file AS FROM {source} AS _({names})")
        return layout

    def _load(self) -> None:
        layout, spill = self._layout, len(self._layout.header)
        cells = ", ".join(
            f"coalesce(c{n}::VARCHAR, '') AS {role}" for role, n in self._places.items()
        )
        first = next(iter(self._places.values()))
        filled = " || ".join(f"tidy(c{place})" for place in range(spill + 1))
        self._db.execute(
            f"CREATE TABLE cells AS SELECT {cells}, c{spill} AS spill FROM file "
            f"WHERE if(ascii(c{first}::VARCHAR) BETWEEN 33 AND 126, true, {filled} <> '')"
        )
        if not self._column("count(*) FROM cells")[0]:
            raise InputError(f"{layout.path} has a header but no rows.")
        if (found := self._first("spill", "if(spill <> '', tidy(spill) <> '', false)")) is not None:
            raise InputError(
                f"{layout.where(found[0])} has more cells than the header. "
                f"Put quotes around any cell that holds a {layout.separator!r}."
            )

    def _number(self, role: str) -> str:
        """SQL for a column's numbers, with the decimal mark that its cells show. Where none does,
        1,234 is refused unless the separator settles it."""
        usual, unusual = ("',', '.'", "'.', ','")[:: 1 if self._layout.separator == ";" else -1]
        against_usual = self._first(role, f"NOT fits({role}, {usual})")
        if against_usual is None:
            if self._first(role, f"NOT fits({role}, {unusual})") is None:
                self.refuse(role, f"contains({role}, {unusual[:3]})", _AMBIGUOUS)
            return f"number({role}, {usual})"
        clash = f"does not have the decimal mark that {against_usual[1]!r} has. Use one throughout"
        self.refuse(role, f"NOT fits({role}, {usual}) AND NOT fits({role}, {unusual})", _NO_NUMBER)
        self.refuse(role, f"NOT fits({role}, {unusual})", clash)
        return f"number({role}, {unusual})"

    def _first(self, role: str, condition: str) -> tuple[Any, ...] | None:
        query = f"SELECT rowid, tidy({role}) FROM cells WHERE {condition} ORDER BY rowid LIMIT 1"
        return self._db.execute(query).fetchone()

    def _column(self, selection: str) -> Any:
        return next(iter(self._db.execute(f"SELECT {selection}").fetchnumpy().values()))


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _cause(error: Exception) -> str:
    if "unicode" in str(error).lower():
        return NOT_UTF8
    return " ".join(str(error).split("\n\n")[0].split("Possible")[0].split())
