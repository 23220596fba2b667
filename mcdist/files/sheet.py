"""Every CSV and Parquet input, read by DuckDB: columns by role, and errors that name the row."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import duckdb
import numpy as np

from mcdist.arrays import Bools, Floats, Ints
from mcdist.errors import InputError
from mcdist.files.cells import LABELS, MACROS
from mcdist.files.layout import NOT_UTF8, Columns, Layout, is_parquet, text_of

_TRUE = ("1", "1.0", "true", "t", "yes", "y")
_FALSE = ("0", "0.0", "false", "f", "no", "n", "")
_NO_NUMBER = "is not a finite number"
_AMBIGUOUS = "could have a decimal or a thousands mark. Leave thousands marks out, or add a 0"
PLAIN = "try_cast({} AS DOUBLE)"
SPILLS = "if(spill <> '', tidy(spill) <> '', false)"
NEEDS_SERIAL = "parallel scanner"  # DuckDB's complaint of a line break within a cell


class Sheet:
    """The rows of one file or data frame that are not empty."""

    def __init__(self, source: Any, required: Columns, optional: Columns, advice: str = "") -> None:
        """`advice` ends the error for a missing column."""
        settings: Any = {"autoinstall_known_extensions": False, "temp_directory": ""}
        self._db = duckdb.connect(config=settings)
        self._db.execute(f"SET enable_progress_bar = false; {MACROS}")
        self.name = str(source) if isinstance(source, Path) else "The data frame"
        self._frame = None if isinstance(source, Path) else source
        with self._reading():
            self._layout = self._open(source, {**required, **optional})
            self._places = self._layout.places(required, optional, advice)
            self.header, self.where = self._layout.header, self._layout.where
            self.names = {role: self.header[place] for role, place in self._places.items()}
            self._view(in_parallel=True)
            self._load()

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
            f"SELECT {text_in(role)} AS cell, {rank << 40} + min(rowid) AS place "
            "FROM cells GROUP BY cell"
            for rank, role in enumerate(roles)
        )
        self._db.execute(LABELS.format(firsts=firsts))
        labels = self._column("any_value(label) FROM labels GROUP BY code ORDER BY code").tolist()
        for role in roles if "" in labels else ():
            self.refuse(role, f"tidy({role}) = ''", "is empty")
        codes: list[Ints] = []
        for role in roles:
            query = (
                f"SELECT cells.rowid::INT, code FROM cells JOIN labels ON {text_in(role)} = cell"
            )
            rows, found = self._db.execute(query).fetchnumpy().values()
            codes.append(np.empty(len(rows), np.int32))
            codes[-1][rows] = found
        return labels, codes

    def numbers(self, role: str, least: float = -np.inf) -> Floats:
        numbers = np.asarray(self._column(f"coalesce({PLAIN.format(role)}, 'NaN') FROM cells"))
        if self._layout.separator == ";" or not np.isfinite(numbers).all():
            numbers = np.asarray(self._column(f"coalesce({self._number(role)}, 'NaN') FROM cells"))
        for row in np.flatnonzero(~np.isfinite(numbers))[:1]:
            self._refuse_number(role, int(row))
        for row in np.flatnonzero(numbers < least)[:1]:
            self.refuse(role, f"rowid = {row}", f"is below {least:g}")
        return numbers

    def texts(self, role: str) -> list[str]:
        return list(self._column(f"tidy({role}) FROM cells"))

    def texts_at(self, place: int) -> list[str]:
        """Of a column that is known by its position alone."""
        return list(self._column(f"tidy(c{place}) FROM file WHERE {self._filled}"))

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

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (duckdb.Error, OSError) as error:
            raise InputError(f"Cannot read {self.name}: {_cause(error)}") from None

    def _open(self, source: Any, roles: Columns) -> Layout:
        if not isinstance(source, Path):
            self._db.register("frame", source)
            self._source = "frame"
        else:
            name = _quoted(re.sub(r"([][*?])", r"[\1]", str(source.resolve())))  # not a glob
            if not is_parquet(source):
                self._source = name
                return Layout.of_text(source, roles)
            with text_of(source):  # names the cause if it cannot be opened, and notes it as read
                self._source = f"read_parquet({name})"
        header = self._column(f"column_name FROM (DESCRIBE FROM {self._source})").tolist()
        return Layout(Path(self.name), header)

    def _view(self, in_parallel: bool, fussy: bool = True) -> None:
        """Make `file`, with the columns c0, c1, … and one more for cells that spill, and
        `cells`, with the columns that have a role. Typed columns stay so."""
        layout, spill = self._layout, len(self.header)
        names, first = [f"c{place}" for place in range(spill + 1)], min(self._places.values())
        source, surely_filled = f"(SELECT *, '' FROM {self._source})", f"c{first} IS NOT NULL"
        if layout.separator:
            source = (
                f"read_csv({self._source}, sep = {_quoted(layout.separator)}, "
                f"skip = {layout.skipped}, columns = {dict.fromkeys(names, 'VARCHAR')}, "
                "header = false, auto_detect = false, null_padding = true, strict_mode = false, "
                f"""quote = '"', escape = '"', parallel = {in_parallel})"""
            )
            surely_filled = f"c{first} BETWEEN '!' AND '~'" if fussy else surely_filled
        filled = " || ".join(f"tidy({name})" for name in names)
        cells = ", ".join(f"c{place} AS {role}" for role, place in self._places.items())
        self._filled = f"if({surely_filled}, true, {filled} <> '')"
        self._rows = f"{cells}, c{spill} AS spill FROM file WHERE {self._filled}"
        self._db.execute(
            f"CREATE OR REPLACE VIEW file AS FROM {source} AS _({', '.join(names)});"
            f"CREATE OR REPLACE VIEW cells AS "
            f"SELECT row_number() OVER () - 1 AS rowid, {self._rows}"
        )

    def _load(self) -> None:
        try:
            self._db.execute(f"CREATE TABLE loaded AS SELECT {self._rows}")
        except duckdb.Error as error:
            if NEEDS_SERIAL not in str(error):
                raise
            self._view(in_parallel=False)
            self._db.execute(f"CREATE TABLE loaded AS SELECT {self._rows}")
        self._db.execute("DROP VIEW cells; ALTER TABLE loaded RENAME TO cells")
        self._refuse_empty(self._column("count(*) FROM cells")[0])
        self._refuse_spills()

    def _refuse_empty(self, rows: int) -> None:
        if not rows:
            raise InputError(f"{self.name} has a header but no rows.")

    def _refuse_spills(self) -> None:
        if (found := self._first("spill", SPILLS)) is not None:
            raise InputError(
                f"{self.where(found[0])} has more cells than the header. "
                f"Put quotes around any cell that holds a {self._layout.separator!r}."
            )

    def _refuse_number(self, role: str, row: int) -> None:
        self.refuse(role, f"rowid = {row} AND tidy({role}) = ''", "is missing")
        self.refuse(role, f"rowid = {row}", _NO_NUMBER)

    def _number(self, role: str) -> str:
        """SQL for a column's numbers, with the decimal mark that its cells show. Where none does,
        1,234 is refused unless the separator settles it."""
        if (
            role == "step"
            and self._first(role, "try_cast(tidy(step) AS TIMESTAMP) IS NULL") is None
        ):
            return "epoch(tidy(step)::TIMESTAMP)"
        usual, unusual = ("',', '.'", "'.', ','")[:: 1 if self._layout.separator == ";" else -1]
        against_usual = self._first(role, f"NOT fits({role}, {usual})")
        if against_usual is None:
            if self._first(role, f"NOT fits({role}, {unusual})") is None:
                self.refuse(role, f"contains({text_in(role)}, {unusual[:3]})", _AMBIGUOUS)
            return f"number({role}, {usual})"
        clash = f"does not have the decimal mark that {against_usual[1]!r} has. Use one throughout"
        self.refuse(role, f"NOT fits({role}, {usual}) AND NOT fits({role}, {unusual})", _NO_NUMBER)
        self.refuse(role, f"NOT fits({role}, {unusual})", clash)
        return f"number({role}, {unusual})"

    def _first(self, role: str, condition: str) -> tuple[Any, ...] | None:
        query = f"SELECT rowid, tidy({role}) FROM cells WHERE {condition} ORDER BY rowid LIMIT 1"
        return next(iter(self._db.execute(query).fetchall()), None)

    def _column(self, selection: str) -> Any:
        return next(iter(self._db.execute(f"SELECT {selection}").fetchnumpy().values()))


def text_in(role: str) -> str:
    return f"coalesce({role}::VARCHAR, '')"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _cause(error: Exception) -> str:
    if "unicode" in str(error).lower():
        return NOT_UTF8
    return " ".join(str(error).split("\n\n")[0].split("Possible")[0].split())
