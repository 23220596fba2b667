"""A game's state, whatever it is made of: a hash of it, and a fresh copy to play on."""

from collections.abc import Iterator, Mapping, Set
from typing import Any, cast

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError

from mcdist.compiled.extending import intrinsic, overload

_NOT_PLAIN = "a compiled game's state must be made of numbers, NumPy arrays and tuples of them"
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def digest(value: Any, salt: int) -> int:
    """64 bits that are equal for equal values and salts, within one process."""
    return hash(repr((_content(value), int(salt))))  # as text, since hash(-1) is hash(-2)


def renewed(game: Any, state: Any, spare: Any) -> Any:
    """A copy of a state. A kernel makes it in the arrays of `spare`, an earlier copy."""
    return game.copy_state(state)


def floats(rewards: Any) -> Any:
    """A tuple of any numbers as one that a kernel can index."""
    return rewards


def plain(value: Any) -> Any:
    """A copy with Python's numbers for NumPy's, so that all a game's states share one kernel."""
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(map(plain, value))
    if isinstance(value, np.ndarray):
        return value.copy()
    return value.item() if isinstance(value, np.generic) else value


def _content(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tobytes()
    if isinstance(value, Set):
        return sorted(repr(_content(each)) for each in value)
    if isinstance(value, Mapping):
        return _content(list(value.items()))
    if isinstance(value, tuple | list):
        return [_content(each) for each in value]
    if hasattr(value, "__dict__") or hasattr(value, "__slots__"):
        return _content(value.__reduce_ex__(2)[1:3])
    return value.item() if isinstance(value, np.generic) else value


@overload(digest)
def _digest(value: Any, salt: Any) -> Any:
    def of_whole(value: Any, salt: Any) -> Any:
        # Vigna's SplitMix64 finaliser. The salt is multiplied, or it could cancel the value.
        mixed = np.uint64(value) + np.uint64(salt) * _SECOND + _FIRST
        mixed = (mixed ^ (mixed >> np.uint64(30))) * _FIRST
        mixed = (mixed ^ (mixed >> np.uint64(27))) * _SECOND
        return np.int64(mixed ^ (mixed >> np.uint64(31)))

    def of_array(value: Any, salt: Any) -> Any:
        mixed: Any = np.int64(salt)
        for item in value.flat:
            mixed = digest(item, mixed)
        return mixed

    if isinstance(value, types.Integer | types.Boolean):
        return of_whole
    if isinstance(value, types.Float):
        return lambda value, salt: digest(np.float64(value).view(np.int64), salt)
    if isinstance(value, types.Array):
        return of_array
    if not isinstance(value, types.BaseTuple):
        raise TypingError(_NOT_PLAIN)
    if not len(value):
        return lambda value, salt: np.int64(salt)
    return lambda value, salt: digest(value[1:], digest(value[0], salt))


@intrinsic
def _copy_arrays(_: Any, state: Any, spare: Any) -> Any:
    def arrays(kind: Any, path: tuple[int, ...]) -> Iterator[tuple[Any, tuple[int, ...]]]:
        if isinstance(kind, types.BaseTuple):
            for place, part in enumerate(cast(Any, kind)):
                yield from arrays(part, (*path, place))
        elif isinstance(kind, types.Array):
            yield kind, path
        elif not isinstance(kind, types.Number | types.Boolean):
            raise TypingError(_NOT_PLAIN)

    found = list(arrays(state, ()))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        for kind, path in found:
            parts = (builder.extract_value(each, path) if path else each for each in arguments)
            source, target = (context.make_array(kind)(context, builder, part) for part in parts)
            cgutils.raw_memcpy(builder, target.data, source.data, source.nitems, source.itemsize)
        return context.get_dummy_value()

    return types.none(state, spare), build


@overload(renewed)
def _renewed(game: Any, state: Any, spare: Any) -> Any:
    def refill(game: Any, state: Any, spare: Any) -> Any:
        _copy_arrays(state, spare)
        return spare

    return refill


@intrinsic
def _floats(_: Any, rewards: Any) -> Any:
    if not isinstance(rewards, types.BaseTuple):
        raise TypingError("step must give its rewards as a tuple, with one for each player")
    kind = types.UniTuple(types.float64, len(rewards))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            context.cast(builder, builder.extract_value(arguments[0], place), part, types.float64)
            for place, part in enumerate(cast(Any, rewards))
        ]
        return context.make_tuple(builder, kind, values)

    return kind(rewards), build


overload(floats)(lambda rewards: lambda rewards: _floats(rewards))
