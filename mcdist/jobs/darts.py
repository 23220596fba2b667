"""Darts: an integral over a box, as the box's volume times the mean of a function at random points.

π and the area of a region are the case of a function that is true or false.
"""

import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba.cpython.unsafe.tuple import tuple_setitem
from numpy.typing import NDArray

from mcdist.compiled.binding import bind
from mcdist.compiled.diagnosis import COMPILE_ERRORS, cannot_compile
from mcdist.compiled.kernel import JIT_ENABLED, inline, kernel
from mcdist.compiled.memory import borrowed, on_stack
from mcdist.compiled.stream import generator, sfc64
from mcdist.engine.job import Batch, Message
from mcdist.errors import InputError, RunError
from mcdist.jobs.sampling import Budget, Sampling
from mcdist.stats import moments
from mcdist.usercode import blamed

LANES = 128
"""Independent generators that step side by side, in a loop that compiles to vector instructions."""
BLOCK = 4 * LANES
"""Darts at a time: each lane gives two words in a pass, and each word two coordinates."""
MAX_DIMENSIONS = 100
_CELLS = 2.0**32  # a coordinate is the middle of one of this many cells


class Spread:
    """An integrand that takes each coordinate as an argument of its own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def at(self, point: tuple[float, ...]) -> Any:
        return self.function(*point)


class Packed(Spread):
    """An integrand that takes the point as one array."""

    def at(self, point: tuple[float, ...]) -> Any:
        return self.function(on_stack(point))


def integrand_of(function: Callable[..., Any], dimensions: int) -> Spread:
    try:
        parameters = list(
            inspect.signature(getattr(function, "py_func", function)).parameters.values()
        )
    except ValueError:  # a function written in C, such as math.sin
        return Spread(function)
    except TypeError:
        raise InputError(f"The integrand must be a function, not {function!r}.") from None
    if any(each.kind is each.VAR_POSITIONAL for each in parameters):
        return Spread(function)
    needed = sum(
        each.default is each.empty and each.kind is not each.VAR_KEYWORD for each in parameters
    )
    if needed == dimensions > 1:
        return Spread(function)
    if needed != 1:
        raise InputError(
            f"The integrand takes {needed} arguments, but the bounds give {dimensions}. It must "
            "take one for each range, or one array that holds them all."
        )
    if dimensions == 1:
        try:  # a function of one number, unless it tries to index that number
            with np.errstate(all="ignore"):
                function(0.5)
        except (TypeError, AttributeError):
            return Packed(function)
        except Exception:  # 0.5 may lie outside its domain
            pass
        return Spread(function)
    return Packed(function)


class Darts:
    has_trajectories = False

    def __init__(
        self,
        integrand: Any,
        bounds: Sequence[tuple[float, float]],
        budget: Budget,
        seed: int,
        compiled: bool = True,
    ) -> None:
        """`integrand` has a method `at(point)`."""
        valid = all(-math.inf < low < high < math.inf for low, high in bounds)
        self.volume = math.prod(high - low for low, high in bounds)
        if not (valid and 1 <= len(bounds) <= MAX_DIMENSIONS and 0 < self.volume < math.inf):
            raise InputError(
                f"--bounds needs 1 to {MAX_DIMENSIONS} finite ranges LOW:HIGH, each with LOW below "
                "HIGH, as in 0:1,-2:2."
            )
        self._integrand, self._budget, self._seed = integrand, budget, seed
        self._compiled = compiled and JIT_ENABLED
        self._cell = tuple((high - low) / _CELLS for low, high in bounds)
        self._middle = tuple((low + high + (high - low) / _CELLS) / 2 for low, high in bounds)
        self._bound: Any = None
        # Truth values need only be counted, which is several times as fast as summing.
        with blamed(f"The integrand, with seed {seed},"):
            self._values = self._throw_uncompiled(Batch(0, 0, 1))[:0]
        self.simulate(Batch(0, 0, 1))  # brings the kernel into the cache before any worker starts

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bound": None, "_values": self._values[:0]}

    def ledger(self) -> Sampling:
        largest = (1 << 23) // len(self._cell) if self._compiled else 1 << 14
        return Sampling(self._budget, largest, patience=100 * largest)

    def simulate(self, batch: Batch) -> Message:
        with blamed(f"The integrand, with seed {self._seed},"):
            try:
                values = self._throw(batch) if self._compiled else self._throw_uncompiled(batch)
            except COMPILE_ERRORS as error:
                advice = "Rewrite that with numbers and NumPy, or add --no-compile."
                raise cannot_compile("the integrand", error, advice) from None
            except Exception:
                self._throw_uncompiled(batch)  # meets the same fault, with a traceback
                raise
        if values.dtype == np.bool_:
            total = moments.of_successes(int(np.count_nonzero(values)), batch.size)
        else:
            total = moments.of_sample(values)
        if not np.isfinite(total["rr"][0]):
            worst = int(np.argmax(np.nan_to_num(np.abs(values), nan=np.inf)))
            raise RunError(
                f"The integrand, with seed {self._seed}, is {values[worst]} at "
                f"{self._points(batch)[worst].tolist()}. It must be finite over the whole box."
            )
        return {"total": moments.as_matrix(moments.scaled(total, self.volume))}

    def fold(self, trajectories: Message) -> Message:
        return trajectories

    def _lanes(self, batch: Batch) -> NDArray[np.uint64]:
        return generator(self._seed, batch.number).bit_generator.random_raw(3 * LANES)

    def _throw(self, batch: Batch) -> NDArray[Any]:
        if self._bound is None:
            self._bound = bind(self._integrand, ["at"])
        room = -(-batch.size // BLOCK) * BLOCK
        if len(self._values) < room:
            self._values = np.empty(room, self._values.dtype)
        if not _throw(
            self._bound, self._lanes(batch), self._middle, self._cell, self._values[:room]
        ):
            self._values = np.zeros(0)
            return self._throw(batch)
        return self._values[: batch.size]

    def _throw_uncompiled(self, batch: Batch) -> NDArray[Any]:
        with np.errstate(all="ignore"):
            values = [self._integrand.at(tuple(point)) for point in self._points(batch).tolist()]
        truths = all(isinstance(value, bool | np.bool_) for value in values)
        return np.array(values if truths else [float(value) for value in values])

    def _points(self, batch: Batch) -> NDArray[np.float64]:
        """[darts, dimensions], as the kernel has them."""
        dimensions, lanes = len(self._cell), self._lanes(batch)
        words = np.empty((-(-batch.size // BLOCK) * dimensions, BLOCK // 2), np.uint64)
        with np.errstate(over="ignore"):
            for turn, row in enumerate(words):
                _advance(lanes, turn, row)
        cells = words.view(np.int32).reshape(-1, dimensions, BLOCK).transpose(0, 2, 1)
        return np.asarray((self._middle + cells.reshape(-1, dimensions) * self._cell)[: batch.size])


@inline
def fill(lanes: Any, turn: int, words: Any) -> None:
    """Two outputs from each lane. `lanes` holds all the a's, then the b's, then the c's."""
    counter = np.uint64(2 * turn + 1)
    for lane in range(LANES):
        a, b, c = lanes[lane], lanes[LANES + lane], lanes[2 * LANES + lane]
        words[lane], a, b, c = sfc64(a, b, c, counter)
        words[LANES + lane], a, b, c = sfc64(a, b, c, counter + np.uint64(1))
        lanes[lane], lanes[LANES + lane], lanes[2 * LANES + lane] = a, b, c


@kernel
def _advance(lanes: Any, turn: int, words: Any) -> None:
    fill(lanes, turn, words)


@kernel
def _throw(bound: Any, lanes: Any, middle: Any, cell: Any, values: Any) -> bool:
    """Fill `values`. False if they are truth values, and the integrand gave something else."""
    fits = True
    integrand, point = borrowed(bound), middle
    words = np.empty((len(middle), BLOCK // 2), np.uint64)
    cells = words.view(np.int32)
    for block in range(len(values) // BLOCK):
        for axis in range(len(middle)):
            fill(lanes, block * len(middle) + axis, words[axis])
        for dart in range(BLOCK):
            for axis in range(len(middle)):
                point = tuple_setitem(point, axis, middle[axis] + cells[axis, dart] * cell[axis])
            value = integrand.at(point)
            values[np.uint64(block * BLOCK + dart)] = value
            fits = isinstance(value, bool) or not isinstance(values[0], bool)
    return fits
