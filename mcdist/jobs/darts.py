"""Darts: an integral over a box, as the box's volume times the mean of a function at random points.

π and the area of a region are the case of a function that is true or false.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcdist.arrays import Floats
from mcdist.compiled.kernel import kernel
from mcdist.compiled.memory import borrowed
from mcdist.compiled.runner import Runner
from mcdist.compiled.stream import generator, sfc64
from mcdist.compiled.tuples import replaced
from mcdist.engine.job import Batch, Message
from mcdist.errors import InputError, RunError
from mcdist.jobs.sampling import Budget, Sampling
from mcdist.limits import MAX_DIMENSIONS
from mcdist.stats import moments
from mcdist.usercode import blamed

LANES = 128
"""Independent generators that step side by side, in a loop that compiles to vector instructions."""
BLOCK = 4 * LANES
"""Darts at a time: each lane gives two words in a turn, and each word two coordinates."""
_CELLS = 2.0**32  # a coordinate is the middle of one of this many cells
_NOT_COUNTED = -1


class Darts:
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
        self._volume = math.prod(high - low for low, high in bounds)
        if not (valid and 1 <= len(bounds) <= MAX_DIMENSIONS and 0 < self._volume < math.inf):
            raise InputError(
                f"--bounds needs 1 to {MAX_DIMENSIONS} finite ranges LOW:HIGH, each with LOW below "
                "HIGH, as in 0:1,-2:2."
            )
        self._budget, self._seed = budget, seed
        advice = "Rewrite that with numbers and NumPy, or add --no-compile."
        self._runner = Runner(integrand, ["at"], compiled, "the integrand", advice)
        self._box = _box(bounds)
        self._values: Floats = np.zeros(1)
        # One dart brings the kernel into the cache before any worker starts.
        self._counts = self._throw(Batch(0, 0, 1)) != _NOT_COUNTED

    def ledger(self) -> Sampling:
        coordinates = (1 << 24 if self._counts else 1 << 21) if self._runner.compiled else 1 << 15
        largest = coordinates // len(self._box[0])
        return Sampling(self._budget, largest, patience=100 * largest)

    def simulate(self, batch: Batch) -> Message:
        if not self._counts and len(self._values) < batch.size:
            self._values = np.empty(batch.size)
        hits, values = self._throw(batch), self._values[: batch.size]
        total = (
            moments.of_successes(hits, batch.size) if self._counts else moments.of_sample(values)
        )
        if not np.isfinite(total["rr"][0]):
            worst = int(np.argmax(np.nan_to_num(np.abs(values), nan=np.inf)))
            point = _points(self._seed, batch, self._box)[worst].tolist()
            raise RunError(
                f"The integrand, with seed {self._seed}, is {values[worst]} at "
                f"{point}. It must be finite over the whole box."
            )
        return {"total": moments.scaled(total, self._volume)}

    def _throw(self, batch: Batch) -> int:
        """The number of hits or else, with the values written down, `_NOT_COUNTED`."""

        def compiled(bound: Any) -> int:
            return _throw(bound, _seeds(self._seed, batch), *self._box, batch.size, self._values)

        def uncompiled(integrand: Any) -> int:
            with np.errstate(all="ignore"):
                points = map(tuple, _points(self._seed, batch, self._box).tolist())
                self._values = np.array([float(integrand.at(point)) for point in points])
            return _NOT_COUNTED

        with blamed(f"The integrand, with seed {self._seed},"):
            return self._runner.run(compiled, uncompiled)


def first_darts(seed: int, bounds: Sequence[Sequence[float]], count: int) -> Floats:
    """Where the first darts of a run fell."""
    ledger = Sampling(Budget(count), count, patience=0)
    batches = map(ledger.batch, range(ledger.planned()))
    return np.concatenate([_points(seed, batch, _box(bounds)) for batch in batches])


def _box(bounds: Sequence[Sequence[float]]) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """For each axis: the middle of cell 0, and the width of a cell."""
    middle = tuple((low + high + (high - low) / _CELLS) / 2 for low, high in bounds)
    return middle, tuple((high - low) / _CELLS for low, high in bounds)


def _seeds(seed: int, batch: Batch) -> NDArray[np.uint64]:
    return generator(seed, batch.number).bit_generator.random_raw(3 * LANES)


def _points(seed: int, batch: Batch, box: Any) -> Floats:
    """[darts, dimensions], as the kernel has them."""
    (middle, cell), dimensions, lanes = box, len(box[0]), _seeds(seed, batch)
    words = np.empty((math.ceil(batch.size / BLOCK) * dimensions, BLOCK // 2), np.uint64)
    with np.errstate(over="ignore"):
        for turn, row in enumerate(words):
            take_turn(lanes, turn, row)
    cells = words.view(np.int32).reshape(-1, dimensions, BLOCK).transpose(0, 2, 1)
    return np.asarray((middle + cells.reshape(-1, dimensions) * cell)[: batch.size])


@kernel
def take_turn(lanes: Any, turn: int, words: Any) -> None:
    """Two outputs from each lane. `lanes` holds all the a's, then the b's, then the c's."""
    counter = np.uint64(2 * turn + 1)
    for lane in range(LANES):
        a, b, c = lanes[lane], lanes[LANES + lane], lanes[2 * LANES + lane]
        words[lane], a, b, c = sfc64(a, b, c, counter)
        words[LANES + lane], a, b, c = sfc64(a, b, c, counter + np.uint64(1))
        lanes[lane], lanes[LANES + lane], lanes[2 * LANES + lane] = a, b, c


@kernel
def _throw(bound: Any, seeds: Any, middle: Any, cell: Any, darts: int, values: Floats) -> int:
    """Truth values need only be counted, which is several times as fast as summing them."""
    integrand, point, hits = borrowed(bound), middle, 0
    lanes, words = np.empty(3 * LANES, np.uint64), np.empty((len(middle), BLOCK // 2), np.uint64)
    for word in range(3 * LANES):  # Numba aligns its own arrays for vector instructions
        lanes[word] = seeds[word]
    cells = words.view(np.int32)
    for first in range(0, darts, BLOCK):
        for axis in range(len(middle)):
            take_turn(lanes, first // BLOCK * len(middle) + axis, words[axis])
        for dart in range(min(BLOCK, darts - first)):
            for axis in range(len(middle)):
                point = replaced(point, axis, middle[axis] + cells[axis, dart] * cell[axis])
            value = integrand.at(point)
            if isinstance(value, bool):
                hits += value
            else:
                values[np.uint64(first + dart)], hits = value, _NOT_COUNTED
    return hits
