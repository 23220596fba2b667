"""Names for the kinds of array that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.int64]
"""Observations as a matrix: a row for each, a column for each part of a tuple."""


def record(**fields: str) -> np.dtype[Any]:
    """A type whose fields read as attributes, in a kernel and in Python alike."""
    return np.dtype((np.record, list(fields.items())))
