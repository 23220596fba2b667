"""Arrays without the bookkeeping that would otherwise sit in a kernel's innermost loop.

Python holds a kernel's arguments until the kernel returns, which is what makes this safe.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import carray

from mcdist.compiled.extending import intrinsic, overload

AHEAD = 8
"""Turns of a loop by which to `prefetch`."""


def borrowed(bound: Any) -> Any:
    """A bound object whose arrays are not reference-counted, which takes atomic operations."""
    return bound


def bare(parts: Any) -> tuple[Any, ...]:
    """A tuple with its contiguous arrays flattened and reduced to what is indexed the fastest.

    In a kernel those are pointers, which do not test for negative indices. In Python they are
    memoryviews, which give plain numbers.
    """
    return tuple(part.ravel().data if isinstance(part, np.ndarray) else part for part in parts)


def on_stack(numbers: tuple[float, ...]) -> Any:
    """A tuple as an array. In a kernel it allocates nothing, and lasts as long as its caller."""
    return np.array(numbers)


def prefetch(array: Any, place: int) -> None:
    """Have the processor fetch an item that will soon be needed."""


@intrinsic
def _prefetch(_: Any, array: Any, place: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        item = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        how = [cgutils.int32_t(each) for each in (0, 3, 1)]  # to read, into all caches, as data
        kind = ir.FunctionType(ir.VoidType(), [item.type, *(each.type for each in how)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [item, *how])
        return context.get_dummy_value()

    return types.none(array, types.int64), build


@intrinsic
def _stored(_: Any, numbers: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = cgutils.alloca_once_value(builder, arguments[0])
        return builder.bitcast(place, context.get_value_type(signature.return_type))

    return types.CPointer(numbers.dtype)(numbers), build


@overload(on_stack, inline="always")
def _on_stack(numbers: Any) -> Any:
    return lambda numbers: carray(_stored(numbers), len(numbers))


@intrinsic
def _borrowed(_: Any, bound: Any) -> Any:
    def disown(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()
        for i, part in enumerate(getattr(kind, "types", ())):
            member = disown(context, builder, part, builder.extract_value(value, i))
            value = builder.insert_value(value, member, i)
        if not isinstance(kind, types.BaseTuple):
            context.nrt.incref(builder, kind, value)
        return value

    return bound(bound), lambda context, builder, _, values: disown(
        context, builder, bound, *values
    )


@intrinsic
def _bare(_: Any, parts: Any) -> Any:
    def pointer(array: Any) -> Any:
        return types.CPointer(types.uint8 if array.dtype == types.boolean else array.dtype)

    kinds = [pointer(part) if isinstance(part, types.Array) else part for part in parts]

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [builder.extract_value(arguments[0], i) for i in range(len(parts))]
        for i, part in enumerate(parts):
            if isinstance(part, types.Array):
                values[i] = context.make_array(part)(context, builder, values[i]).data
        return context.make_tuple(builder, signature.return_type, values)

    return types.Tuple(kinds)(parts), build


overload(borrowed)(lambda bound: lambda bound: _borrowed(bound))
overload(prefetch)(lambda array, place: lambda array, place: _prefetch(array, place))
overload(bare)(lambda parts: lambda parts: _bare(parts))
