"""`pi`, `area` and `integrate`: three integrands for one job."""

import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mcdist import usercode
from mcdist.commands.options import Out, command, read_range
from mcdist.engine.executor import Executor
from mcdist.jobs.darts import Darts
from mcdist.jobs.sampling import Budget, seed_or_random
from mcdist.models.integrands import Disc, Region, integrand_of
from mcdist.results import Result, Run


@command
def pi(
    *,
    samples: float | None = None,
    half_width: float | None = None,
    max_time: float | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
    out: Out = None,
) -> Result:
    """Estimate π as the area of the unit disc."""
    budget = Budget.checked("samples", samples, half_width, max_time)
    result = _throw("pi", Disc(), [(-1, 1), (-1, 1)], budget, seed, executor)
    result.exact = math.pi
    return result


@command
def area(
    image: str | os.PathLike[str],
    *,
    color: str = "white",
    tolerance: int | None = None,
    samples: float | None = None,
    half_width: float | None = None,
    max_time: float | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
    out: Out = None,
) -> Result:
    """Estimate how many pixels of an image have a color, to within `tolerance` in each channel."""
    from mcdist.files.images import read_region

    budget = Budget.checked("samples", samples, half_width, max_time)
    inside, tolerance, warnings = read_region(Path(image), color, tolerance)
    height, width = inside.shape
    result = _throw("area", Region(inside), [(0, width), (0, height)], budget, seed, executor)
    result.model, result.exact = os.fspath(image), float(np.count_nonzero(inside))
    result.settings |= {"color": color, "tolerance": tolerance}
    result.warnings = warnings or result.warnings
    return result


@command
def integrate(
    function: str | Callable[..., Any],
    bounds: str | Sequence[tuple[float, float]],
    *,
    compiled: bool = True,
    samples: float | None = None,
    half_width: float | None = None,
    max_time: float | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
    out: Out = None,
) -> Result:
    """Estimate the integral over a box of `f(x, y, …)`, or of `f(x)` where x is an array."""
    budget = Budget.checked("samples", samples, half_width, max_time)
    if isinstance(bounds, str):
        bounds = [read_range("--bounds", each) for each in bounds.split(",")]
    integrand = integrand_of(
        usercode.load(function) if isinstance(function, str) else function, len(bounds)
    )
    result = _throw("integrate", integrand, bounds, budget, seed, executor, compiled)
    result.model = function if isinstance(function, str) else getattr(function, "__name__", None)
    return result


def _throw(
    name: str,
    integrand: Any,
    bounds: Sequence[tuple[float, float]],
    budget: Budget,
    seed: int | None,
    executor: Executor | None,
    compiled: bool = True,
) -> Result:
    if budget.is_open:
        budget = Budget(10**7 if compiled else 10**5)
    seed, bounds = seed_or_random(seed), [(float(low), float(high)) for low, high in bounds]
    books = (executor or Executor()).run(Darts(integrand, bounds, budget, seed, compiled))
    return Result(
        command=name,
        settings={"bounds": bounds},
        estimate=books.ledger.estimate(),
        curve=books.ledger.curve,
        samples=books.ledger.count,
        seed=seed,
        warnings=books.ledger.warnings(),
        run=Run().include(books),
    )
