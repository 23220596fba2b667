"""What darts are thrown at. Each has a method `at(point)`, which is compiled."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from mcdist.arrays import Bools
from mcdist.compiled.fingerprint import source_of
from mcdist.compiled.memory import on_stack
from mcdist.errors import InputError


class Disc:
    def at(self, point: tuple[float, float]) -> bool:
        x, y = point
        return x * x + y * y <= 1


class Region:
    def __init__(self, inside: Bools) -> None:
        self.inside = inside

    def at(self, point: tuple[float, float]) -> bool:
        x, y = point
        return bool(self.inside[np.uint32(y), np.uint32(x)])


class Spread:
    """A function that takes each coordinate as an argument of its own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def at(self, point: tuple[float, ...]) -> Any:
        return self.function(*point)


class Packed(Spread):
    """A function that takes the point as one array."""

    def at(self, point: tuple[float, ...]) -> Any:
        return self.function(on_stack(point))


def integrand_of(function: Any, dimensions: int) -> Spread:
    if not callable(function):
        raise InputError(f"The integrand must be a function, not {function!r}.")
    if not inspect.isfunction(source_of(function)):  # such as math.sin
        return Spread(function)
    if dimensions > 1 and _takes(function, 1) and not _takes(function, 0):
        return Packed(function)
    if not _takes(function, dimensions):
        raise InputError(
            f"The integrand takes {inspect.signature(source_of(function))}, but the bounds give "
            f"{dimensions}. It must take a number for each range, or one array that holds them all."
        )
    return Packed(function) if dimensions == 1 and _indexes(function) else Spread(function)


def _takes(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(source_of(function)).bind(*[0.0] * arguments)
    except TypeError:
        return False
    return True


def _indexes(function: Any) -> bool:
    """Whether a function of one argument treats it as an array."""
    try:
        with np.errstate(all="ignore"):
            source_of(function)(0.5)
    except Exception as error:  # any other says only that 0.5 is outside its domain
        return isinstance(error, TypeError | AttributeError)
    return False
