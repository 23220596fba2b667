"""Observations inside a kernel: to a key of whole numbers, and back."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.errors import TypingError
from numba.cpython.unsafe.tuple import tuple_setitem

from mcdist.compiled.extending import intrinsic

NOT_WHOLE = (
    "an observation must be a whole number or a flat tuple of them; give the model an "
    "observe(state) method that rounds or bins the state"
)

replaced: Callable[..., Any] = tuple_setitem
"""`replaced(items, place, value)`: a tuple with one item changed."""


def _parts(observation: Any) -> list[Any]:
    parts = list(getattr(observation, "types", [observation]))
    if not all(isinstance(part, types.Integer | types.Boolean) for part in parts):
        raise TypingError(NOT_WHOLE)
    return parts


@intrinsic
def to_key(_: Any, observation: Any) -> Any:
    """An observation as a tuple of int64."""
    parts = _parts(observation)
    key = types.UniTuple(types.int64, len(parts))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(observation, types.BaseTuple):
            arguments = [builder.extract_value(arguments[0], i) for i in range(len(parts))]
        words = [
            context.cast(builder, value, part, types.int64)
            for value, part in zip(arguments, parts, strict=True)
        ]
        return context.make_tuple(builder, key, words)

    return key(observation), build


@intrinsic
def from_key(_: Any, keys: Any, row: Any, like: Any) -> Any:
    """A row of a contiguous matrix of keys, as an observation of the same type as `like`."""
    parts = _parts(like)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(keys)(context, builder, arguments[0]).data
        first = builder.gep(data, [builder.mul(arguments[1], arguments[1].type(len(parts)))])
        words = [
            builder.load(builder.gep(first, [arguments[1].type(i)])) for i in range(len(parts))
        ]
        values = [
            context.cast(builder, word, types.int64, part)
            for word, part in zip(words, parts, strict=True)
        ]
        if isinstance(like, types.BaseTuple):
            return context.make_tuple(builder, like, values)
        return values[0]

    return like(keys, types.int64, like), build
