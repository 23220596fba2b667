"""Numbers as a person wants to read them."""

import math

from mcdist.stats.estimate import Estimate


def value(number: float | None, like: Estimate | None = None) -> str:
    """With the digits that `like`'s interval supports, or else six significant ones."""
    if number is None or not math.isfinite(number):
        return "–"
    if like is None or not like.half_width:
        return f"{number:.6g}" if abs(number) < 1e6 else f"{number:.0f}"
    return f"{number:.{max(1 - math.floor(math.log10(like.half_width)), 0)}f}"


def estimate(sampled: Estimate) -> str:
    reach = f" ± {value(sampled.half_width, sampled)}" if sampled.half_width else ""
    return value(sampled.value, sampled) + reach


def with_interval(found: Estimate, unit: str = "") -> str:
    if found.low is None:
        return f"{estimate(found)}{unit}  (no interval)"
    low, high = (value(end, found) for end in (found.low, found.high))
    return f"{estimate(found)}{unit}  (95%: {low}{unit} to {high}{unit})"


def setting(given: object) -> str:
    if isinstance(given, float):
        return str(int(given)) if given.is_integer() and abs(given) < 1e6 else f"{given:g}"
    return str(given).lower() if isinstance(given, bool) else str(given)


def short(count: float) -> str:
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.9995:
            return f"{count / size:.3g}{suffix}"
    return f"{count:.3g}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
