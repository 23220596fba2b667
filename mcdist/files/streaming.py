"""A sheet that may be too large for memory, read a batch at a time."""

from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np

from mcdist.files.sheet import NEEDS_SERIAL, PLAIN, SPILLS, Sheet, text_in

_FUSSY, _SERIAL = 1, 2
_BATCH = 1 << 19  # rows


class Rereading(Exception):
    """A streamed sheet must be read again from the top, with more care."""

    def __init__(self, care: int) -> None:
        self.care = care


class StreamedSheet(Sheet):
    """Of the ways to read a sheet, it has only `refuse` and those below."""

    def label_hash(self, role: str) -> str:
        """SQL for a hash of each cell's label, or NULL where it has none."""
        if self._column(f"column_type FROM (DESCRIBE SELECT {role} FROM cells)")[0] == "BIGINT":
            return f"if({role} IS NULL, NULL, hash({role}::VARCHAR))"
        text = text_in(role)
        return f"if({text} >= '!' OR tidy({role}) <> '', hash(tidy({role})), NULL)"

    def batches(self, numbers: list[str], extra: dict[str, str], care: int) -> Iterator[Any]:
        """Arrow's batches of these roles as finite numbers, and of `extra` columns in SQL.

        With no `care` it takes the ways that are quick for a clean file, and raises `Rereading`
        where they will not do.
        """
        fussy = bool(care & _FUSSY) or self._layout.separator == ";"
        with self._reading():
            self._view(in_parallel=not care & _SERIAL, fussy=fussy)
            try:
                columns = extra | {
                    role: f"coalesce({self._number(role) if fussy else PLAIN.format(role)}, 'NaN')"
                    for role in numbers
                }
                selection = ", ".join(f"{sql} AS {name}_" for name, sql in columns.items())
                with self._db.cursor() as cursor:  # of its own, so that `refuse` can run meanwhile
                    if self._frame is not None:
                        cursor.register("frame", self._frame)
                    query = cursor.sql(f"SELECT {selection}, {SPILLS} AS spills FROM cells")
                    reader = query.to_arrow_reader(_BATCH)
                    yield from self._checked(reader, [*columns], numbers, fussy)
            except (duckdb.Error, OSError) as error:
                if NEEDS_SERIAL in str(error) and not care & _SERIAL:
                    raise Rereading(_SERIAL) from None
                raise

    def _checked(self, reader: Any, names: list[str], numbers: list[str], fussy: bool) -> Any:
        first = 0
        for batch in filter(len, reader):
            batch = batch.rename_columns([*names, "spills"])
            if batch["spills"].true_count:
                self._refuse_spills()
            for role in numbers:
                if not (finite := np.isfinite(np.from_dlpack(batch[role]))).all():
                    if not fussy:
                        raise Rereading(_FUSSY)
                    self._refuse_number(role, first + int(np.argmin(finite)))
            first += len(batch)
            yield batch
        self._refuse_empty(first)

    def _load(self) -> None:
        """`cells` stays a view of the file."""
