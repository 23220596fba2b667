"""Every CSV and Parquet input, read by DuckDB: columns by name, and errors that name the row."""

import csv
import itertools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from mcdist.arrays import Bools, Floats, Ints
from mcdist.errors import InputError, listing

Columns = Mapping[str, Sequence[str]]
"""For each role, the names that its column may have."""

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # rows
_SPACES = " \t\r\u00a0\u202f\u200b\ufeff"
_TRUTHS = dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), True) | dict.fromkeys(
    ("0", "0.0", "false", "f", "no", "n", ""), False
)
_MACROS = rf"""
CREATE MACRO tidy(cell) AS coalesce(trim(cell::VARCHAR, '{_SPACES}'), '');
CREATE MACRO plain(cell) AS try_cast(replace(replace(cell, ',', '.'), '−', '-') AS DOUBLE);
CREATE MACRO number(cell) AS coalesce(try_cast(cell AS DOUBLE), CASE
    WHEN ends_with(cell, '%') THEN plain(tidy(rtrim(cell, '%'))) / 100
    WHEN regexp_full_match(cell, '-?\d+ */ *\d+')
        THEN plain(tidy(split_part(cell, '/', 1))) / plain(tidy(split_part(cell, '/', 2)))
    ELSE plain(cell) END);
"""


class Sheet:
    """The rows of one file that are not empty, with each cell as trimmed text."""

    def __init__(self, path: Path, required: Columns, optional: Columns) -> None:
        self.path, self._required, self._roles = path, required, {**required, **optional}
        settings: Any = {"autoinstall_known_extensions": False, "temp_directory": ""}
        self._db = duckdb.connect(config=settings)
        self._db.execute(f"SET enable_progress_bar = false; {_MACROS}")
        self._pattern = re.sub(r"([][*?])", r"[\1]", str(path.resolve()))  # a name, not a glob
        self._separator, self._header_row = "", -1
        try:
            self._load()
        except duckdb.Error as error:
            raise InputError(f"Cannot read {path}: {_cause(error)}") from None

    def __enter__(self) -> "Sheet":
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
            f"SELECT {role} AS label, {rank} * (1::BIGINT << 40) + min(rowid) AS place "
            f"FROM cells GROUP BY {role}"
            for rank, role in enumerate(roles)
        )
        self._db.execute(f"""
            CREATE OR REPLACE TABLE labels AS
            WITH found AS (SELECT label, min(place) AS place FROM ({firsts}) GROUP BY label),
                 kind AS (SELECT bool_and(regexp_full_match(label, '-?\\d{{1,18}}')) AS whole FROM found)
            SELECT label, (row_number() OVER (
                ORDER BY CASE WHEN whole THEN try_cast(label AS BIGINT) END, place) - 1)::INT AS code
            FROM found, kind""")
        codes = []
        for role in roles:
            query = f"SELECT cells.rowid::INT, code FROM cells JOIN labels ON {role} = label"
            rows, found = self._db.sql(query).fetchnumpy().values()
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
        def among(truth: bool) -> str:
            return f"lower({role}) IN {tuple(w for w, value in _TRUTHS.items() if value == truth)}"

        self.refuse(role, f"NOT ({among(True)} OR {among(False)})", "is neither true nor false")
        return np.asarray(self._column(f"{among(True)} FROM cells"))

    def forget_cells(self) -> None:
        """Free the text, once all the columns have been taken."""
        self._db.execute("DROP TABLE cells; DROP TABLE IF EXISTS labels")

    def distinct_elsewhere(self) -> dict[str, int]:
        """For each column without a role, how many different values it has."""
        return {
            name: int(self._column(f"count(DISTINCT {column}) FROM {self._source}")[0])
            for name, column in self._others.items()
        }

    def refuse(self, role: str, condition: str, complaint: str) -> None:
        """Raise an error for the first cell that meets a condition in SQL, if there is one."""
        if (found := self._first(role, condition)) is not None:
            cell = f" {found[1]!r}" if found[1] else ""
            raise InputError(f"{self.where(found[0])}: the {self.names[role]}{cell} {complaint}.")

    def where(self, row: int) -> str:
        """A row as an editor or a spreadsheet numbers it."""
        if not self._separator:
            return f"{self.path}, row {row + 1}"
        with self.path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            records = csv.reader(file, delimiter=self._separator)
            body = itertools.islice(records, self._header_row + 1, None)
            lines = (records.line_num for cells in body if "".join(cells).strip(_SPACES))
            return f"{self.path}, row {next(itertools.islice(lines, row, None), row)}"

    def _load(self) -> None:
        if self.path.suffix.lower() in (".parquet", ".pq"):
            self._db.read_parquet(self._pattern).create_view("file")
            header = self._db.sql("FROM file").columns
            places = self._match(header)
            columns = [f"c{place}" for place in range(len(header))]
            self._source, spill = f"file AS _({', '.join(columns)})", "''"
        else:
            header = self._find_header()
            places = self._match(header)
            columns = [f"c{place}" for place in range(len(header) + 1)]
            self._csv(self._separator, len(columns), self._header_row + 1).create_view("file")
            self._source, spill = "file", f"tidy({columns[-1]})"
        self.names = {role: header[place].strip(_SPACES) for role, place in places.items()}
        self._others = {name: f"c{n}" for n, name in enumerate(header) if n not in places.values()}
        cells = ", ".join(f"tidy(c{place}) AS {role}" for role, place in places.items())
        self._db.execute(
            f"CREATE TABLE cells AS SELECT {cells}, {spill} <> '' AS spills FROM {self._source} "
            f"WHERE {' OR '.join(f'''tidy({column}) <> {chr(39) * 2}''' for column in columns)}"
        )
        if not self._column("count(*) FROM cells")[0]:
            raise InputError(f"{self.path} has a header but no rows.")
        if (found := self._first("spills", "spills")) is not None:
            raise InputError(
                f"{self.where(found[0])} has more cells than the header. "
                f"Put quotes around any cell that holds a {self._separator!r}."
            )

    def _csv(self, separator: str, width: int, skip: int) -> duckdb.DuckDBPyRelation:
        return self._db.sql(
            "FROM read_csv($file, sep = $sep, columns = $columns, skip = $skip, header = false, "
            "auto_detect = false, null_padding = true, strict_mode = false, parallel = false, "
            "quote = '\"', escape = '\"')".replace("$file", _quoted(self._pattern))
            .replace("$sep", _quoted(separator))
            .replace("$skip", str(skip))
            .replace("$columns", str({f"c{place}": "VARCHAR" for place in range(width)}))
        )

    def _find_header(self) -> list[str]:
        """The row near the top, and the separator, that give the most of the columns we want."""
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            try:
                top = list(itertools.islice(file, _HEADER_WITHIN))
            except UnicodeDecodeError:
                raise InputError(f"{self.path} is not UTF-8 text. Save it as CSV UTF-8.") from None
        best: list[str] = []
        for separator in _SEPARATORS:
            for row, cells in enumerate(csv.reader(top, delimiter=separator)):
                if not best or len(self._places(cells)) > len(self._places(best)):
                    best, self._separator, self._header_row = cells, separator, row
        while best and not best[-1].strip(_SPACES):
            best.pop()
        return best

    def _places(self, header: Sequence[str]) -> dict[str, list[int]]:
        names = [_folded(name) for name in header]
        found = {
            role: [place for place, name in enumerate(names) if name in map(_folded, spellings)]
            for role, spellings in self._roles.items()
        }
        return {role: places for role, places in found.items() if places}

    def _match(self, header: Sequence[str]) -> dict[str, int]:
        places = self._places(header)
        missing = [names[0] for role, names in self._required.items() if role not in places]
        if missing:
            needed = ", ".join(names[0] for names in self._required.values())
            raise InputError(
                f"{self.path} has no column {' or '.join(map(repr, missing))}. It needs {needed}, "
                f"and its header has {listing(header) or 'nothing'}."
            )
        for found in (found for found in places.values() if len(found) > 1):
            twins = " and ".join(repr(header[place]) for place in found)
            raise InputError(f"{self.path} has the columns {twins}, which mean the same. Keep one.")
        return {role: found[0] for role, found in places.items()}

    def _check_marks(self, role: str) -> None:
        """A comma is a decimal mark, unless it could be a thousands mark."""
        if (comma := self._first(role, f"contains({role}, ',')")) is None:
            if self._separator == ";":
                grouped = r"'-?[1-9]\d{0,2}\.\d{3}'"
                decimal = f"contains(concat({', '.join(self.names)}), '.') AND NOT regexp_full_match({role}, {grouped})"
                if self._first(role, decimal) is None:
                    self.refuse(role, f"regexp_full_match({role}, {grouped})", _AMBIGUOUS)
            return
        self.refuse(
            role,
            f"contains({role}, '.')",
            f"has a point, though {comma[1]!r} has a comma. Use one decimal mark, and no "
            "thousands marks",
        )
        grouped = rf"regexp_full_match({role}, '-?[1-9]\d{{0,2}},\d{{3}}')"
        if self._separator != ";" and not self._first(
            role, f"contains({role}, ',') AND NOT {grouped}"
        ):
            self.refuse(role, grouped, _AMBIGUOUS)

    def _first(self, role: str, condition: str) -> tuple[Any, ...] | None:
        query = f"SELECT rowid, {role} FROM cells WHERE {condition} ORDER BY rowid LIMIT 1"
        return self._db.sql(query).fetchone()

    def _column(self, selection: str) -> Any:
        return next(iter(self._db.sql(f"SELECT {selection}").fetchnumpy().values()))


_AMBIGUOUS = (
    "could have a decimal or a thousands mark. Write it without thousands marks, or add a 0"
)


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _cause(error: Exception) -> str:
    if "unicode" in str(error).lower():
        return "it is not UTF-8 text. Save it as CSV UTF-8."
    return " ".join(str(error).split("\n\n")[0].split("Possible")[0].split())
