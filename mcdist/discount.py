"""Gamma, and how far ahead it lets an episode matter."""

import math

from mcdist.errors import InputError

NEGLIGIBLE = 1e-8
"""A discount below which the rest of a return is left out of a value."""
IMMATERIAL = 1e-4
"""One that no longer sways a choice."""


def checked_gamma(given: float | None, default: float = 1.0) -> float:
    gamma = float(default if given is None else given)
    if not 0 <= gamma <= 1:
        raise InputError(f"--gamma must be from 0 to 1, not {gamma:g}.")
    return gamma


def steps_until(discount: float, gamma: float, most: int) -> int:
    if gamma == 1:
        return most
    return min(math.ceil(math.log(discount) / math.log(max(gamma, discount))), most)
