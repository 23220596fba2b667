"""Gymnasium's observations as whole numbers, with bins for the continuous ones."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from mcdist.errors import InputError

_UNBOUNDED = 1e30  # environments write the largest float where they mean no bound


def observer(space: Any, bins: str | None) -> Callable[[Any], Any]:
    """A function from the space's observations to a number or a flat tuple of numbers."""
    ranges = _ranges(space)
    continuous = [part for part in ranges if part is not None]
    if bins is not None and not continuous:
        raise InputError(f"--bins is for continuous observations, and these are {space}.")
    if isinstance(space, spaces.Discrete):
        return int
    if isinstance(space, spaces.Tuple) and all(isinstance(s, spaces.Discrete) for s in space):
        return tuple
    if not continuous:
        return lambda observation: tuple(_flat(space, observation))
    grids = iter(_grids(continuous, bins))
    parts = [None if part is None else next(grids) for part in ranges]

    def binned(observation: Any) -> tuple[int, ...]:
        return tuple(
            value if grid is None else int(min(max((value - grid[0]) * grid[1], 0), grid[2]))
            for value, grid in zip(_flat(space, observation), parts, strict=True)
        )

    return binned


def _ranges(space: Any) -> list[tuple[float, float] | None]:
    """For each number in an observation: its bounds if it is continuous, else None."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        inner = space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces
        return [part for each in inner for part in _ranges(each)]
    if isinstance(space, spaces.Box) and np.issubdtype(space.low.dtype, np.floating):
        return list(zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True))
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary | spaces.Box):
        return [None] * math.prod(space.shape or ())
    raise InputError(f"The environment's observations hold a {space}, which has no table.")


def _flat(space: Any, observation: Any) -> list[Any]:
    if isinstance(observation, np.ndarray):
        return list(observation.ravel().tolist())
    if isinstance(space, spaces.Dict):
        return [part for name, each in space.items() for part in _flat(each, observation[name])]
    if isinstance(space, spaces.Tuple):
        return [part for pair in zip(space, observation, strict=True) for part in _flat(*pair)]
    return list(np.ravel(observation).tolist())


def _grids(bounds: list[tuple[float, float]], bins: str | None) -> list[tuple[float, float, int]]:
    """For each continuous number: where its bins begin, bins per unit, and the last bin."""
    usage = (
        f"Give --bins one entry for all, or {len(bounds)} with commas between: each is COUNT, "
        "or COUNT:LOW:HIGH to set the range."
    )
    if bins is None:
        raise InputError(f"The observations have {len(bounds)} continuous numbers. {usage}")
    entries = bins.split(",") * (1 if "," in bins else len(bounds))
    if len(entries) != len(bounds):
        raise InputError(f"--bins has {len(entries)} entries. {usage}")
    grids = []
    for place, (entry, limits) in enumerate(zip(entries, bounds, strict=True), start=1):
        try:
            text, *given = entry.split(":")
            count, (low, high) = int(text), map(float, given or limits)
        except ValueError:
            raise InputError(f"Cannot read {entry!r} in --bins. {usage}") from None
        if count < 1 or not -_UNBOUNDED < low < high < _UNBOUNDED:
            raise InputError(
                f"Cannot cut number {place} of the observation into {count} bins from {low:g} "
                f"to {high:g}. {usage}"
            )
        grids.append((low, count / (high - low), count - 1))
    return grids
