"""Writes a log, a batch at a time."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow
from pyarrow import csv, parquet

from mcdist.arrays import Ints
from mcdist.errors import InputError, RunError
from mcdist.files.layout import is_parquet
from mcdist.files.runs import guarded


class Labels(NamedTuple):
    texts: list[str]
    places: Ints


def write_log(file: Path, batches: Iterable[dict[str, Any]]) -> int:
    """Returns the number of rows. The file appears only once it is whole."""
    if file.exists():
        raise InputError(f"{file} exists, and no log is written over. Name a new file.")
    if not file.parent.is_dir():
        raise InputError(f"There is no folder {file.parent}.")
    draft, writer, rows = file.with_name(f".{file.name}.{os.getpid()}"), None, 0

    def column(values: Any) -> Any:
        if not isinstance(values, Labels):
            return values
        texts = values.texts if is_parquet(file) else map(guarded, values.texts)
        return pyarrow.array(list(texts)).take(values.places)

    try:
        with contextlib.ExitStack() as stack:
            for batch in batches:
                table = pyarrow.table({name: column(values) for name, values in batch.items()})
                kind = parquet.ParquetWriter if is_parquet(file) else csv.CSVWriter
                writer = writer or stack.enter_context(kind(str(draft), table.schema))
                writer.write_table(table)
                rows += len(table)
        draft.rename(file)
    except OSError as error:
        raise RunError(f"Cannot write {file}: {error}") from None
    finally:
        draft.unlink(missing_ok=True)
    return rows
