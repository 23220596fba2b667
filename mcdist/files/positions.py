"""Positions to search: one a line, or the column `moves` of a table."""

from pathlib import Path

from mcdist.files.layout import SPACES, Layout, is_parquet, text_of

_MOVES = {"moves": ("moves", "position")}


def read_positions(path: Path) -> list[tuple[str, str]]:
    """Each position's place in the file, and its moves."""
    if is_parquet(path) or Layout.of_text(path, _MOVES).has(_MOVES):
        from mcdist.files.sheet import Sheet

        with Sheet(path, _MOVES, {}) as sheet:
            labels, (rows,) = sheet.labels("moves")
        return [(f"{path}, position {n}: ", labels[row]) for n, row in enumerate(rows, start=1)]
    with text_of(path) as file:
        lines = [line.partition("#")[0].strip(f'{SPACES}\n",;') for line in file]
    return [(f"{path}, line {n}: ", line) for n, line in enumerate(lines, start=1) if line]
