"""The `rng` that models receive: NumPy's SFC64, giving the same numbers compiled or not.

A NumPy `Generator` inside a kernel pays an indirect call for every number. A stream is the same
generator with its state on the kernel's stack, where `random` and `integers` advance it inline.
All other distributions are NumPy's, drawing on that same state.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from mcdist.compiled.extending import intrinsic, overload, overload_method
from mcdist.compiled.kernel import inline


def generator(seed: int, *path: int) -> np.random.Generator:
    """The generator at `path` under a seed. Different paths are independent."""
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=path)))


class Stream:
    """A random source with the methods of `numpy.random.Generator`."""

    def __init__(self, source: np.random.Generator) -> None:
        self.source = source
        self.random = source.random
        self._bits = source.bit_generator.random_raw

    def integers(self, low: int, high: int | None = None, size: Any = None) -> Any:
        """A whole number below `low`, or from `low` up to but not including `high`."""
        if size is not None:
            return self.source.integers(low, high, size)
        if high is None:
            low, high = 0, low
        if high <= low:
            raise ValueError("rng.integers needs a range with at least one number in it")
        # Lemire's multiplication without its rejection step: the bias is below range / 2^64.
        return low + (self._bits() * int(high - low) >> 64)

    def choice(self, a: Any, p: Any = None) -> Any:
        """One item of a sequence, or one number below `a`, with chances `p` or equal ones."""
        if isinstance(a, int | np.integer):
            return _choose(self, int(a), p)
        return a[_choose(self, len(a), p)]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.source, name)


def open_stream(source: np.random.Generator) -> Stream:
    """A stream that continues `source`. In a kernel, it lasts until that kernel returns.

    Numba prunes such a kernel's own code, and takes `record.array[i] = x` for a store that nothing
    reads. Write to arrays in a helper, or through `bare`.
    """
    return Stream(source)


def save_stream(rng: Stream, source: np.random.Generator) -> None:
    """Bring `source` up to date, so that the next stream to be opened on it goes on from here."""


def draws(rng: Stream) -> int:
    """A number that changes whenever the stream is drawn on."""
    state = rng.source.bit_generator.state
    return int(2 * state["state"]["state"][3] + state["has_uint32"])


def reseed(rng: Stream, a: int, b: int, c: int) -> None:
    """Restart a stream from three words, which must themselves be random."""
    bits = np.random.SFC64(0)
    bits.state = bits.state | {"state": {"state": np.array([a, b, c, 1], np.uint64)}}
    Stream.__init__(rng, np.random.Generator(bits))


@inline
def sfc64(a: Any, b: Any, c: Any, counter: Any) -> tuple[Any, Any, Any, Any]:
    """One step of Doty-Humphrey's Small Fast Chaotic generator: the output, then a, b and c."""
    output = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    return output, b ^ (b >> np.uint64(11)), c + (c << np.uint64(3)), rotated + output


@inline
def _choose(rng: Stream, count: int, chances: Any) -> Any:
    if chances is None:
        return rng.integers(count)
    draw, total, chosen = rng.random(), 0.0, 0
    for chance in chances:
        total += chance
        chosen += draw >= total
    if len(chances) != count or abs(total - 1) > 1e-8:
        raise ValueError("rng.choice needs a chance for each item, and they must sum to 1")
    return min(chosen, count - 1)


# The rest teaches Numba the same class.

_GENERATOR = types.NumPyRandomGeneratorType("generator")
_BITS = types.NumPyRandomBitGeneratorType("bit_generator")
_WORDS = types.UniTuple(types.uint64, 5)  # as NumPy lays it out: a, b, c, counter, spare 32 bits


class _StreamType(types.NumPyRandomGeneratorType):
    """Inherits every distribution that Numba implements for a `Generator`."""

    def __init__(self) -> None:
        super().__init__("stream")
        self.name = "Stream"


@register_model(_StreamType)
class _StreamModel(models.StructModel):
    def __init__(self, manager: Any, stream: Any) -> None:
        members = [("bit_generator", _BITS), ("words", types.CPointer(_WORDS))]
        super().__init__(manager, stream, members)  # type: ignore[no-untyped-call]


@intrinsic
def _on_stack(_: Any, source: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        original = context.make_helper(builder, source, arguments[0])
        bits = context.make_helper(builder, _BITS, original.bit_generator)
        words = cgutils.alloca_once(builder, context.get_value_type(_WORDS))
        builder.store(builder.load(builder.inttoptr(bits.state, words.type)), words)
        bits.state = builder.ptrtoint(words, bits.state.type)
        stream = context.make_helper(builder, signature.return_type)
        stream.bit_generator, stream.words = bits._getvalue(), words
        return stream._getvalue()

    return _StreamType()(source), build


@intrinsic
def _save(_: Any, rng: Any, source: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = context.make_helper(builder, rng, arguments[0]).words
        original = context.make_helper(builder, source, arguments[1])
        bits = context.make_helper(builder, _BITS, original.bit_generator)
        builder.store(builder.load(words), builder.inttoptr(bits.state, words.type))
        return context.get_dummy_value()

    return types.none(rng, source), build


@intrinsic
def _words(_: Any, rng: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = context.make_helper(builder, rng, arguments[0]).words
        return builder.bitcast(words, context.get_value_type(signature.return_type))

    return types.CPointer(types.uint64)(rng), build


@intrinsic
def _as_generator(_: Any, rng: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        plain = context.make_helper(builder, _GENERATOR)
        plain.bit_generator = context.make_helper(builder, rng, arguments[0]).bit_generator
        return plain._getvalue()

    return _GENERATOR(rng), build


@intrinsic
def _high_product(_: Any, left: Any, right: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(word, wide) for word in arguments))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.int64(types.uint64, types.uint64), build


@inline
def _next_bits(rng: Any) -> Any:
    words = _words(rng)
    output, words[0], words[1], words[2] = sfc64(words[0], words[1], words[2], words[3])
    words[3] += np.uint64(1)
    return output


def _absent(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


@overload(open_stream, inline="always")  # always, or the stack would be its own
def _open_stream(source: Any) -> Any:
    return lambda source: _on_stack(source)


overload(save_stream)(lambda rng, source: lambda rng, source: _save(rng, source))
overload(draws)(lambda rng: lambda rng: np.int64(_words(rng)[3] + _words(rng)[4]))


@overload(reseed)
def _reseed(rng: Any, a: Any, b: Any, c: Any) -> Any:
    def restart(rng: Any, a: Any, b: Any, c: Any) -> None:
        words = _words(rng)
        words[0], words[1], words[2], words[3], words[4] = a, b, c, 1, 0

    return restart


@overload_method(_StreamType, "random")
def _random(rng: Any, size: Any = None) -> Any:
    if _absent(size):
        return lambda rng, size=None: np.int64(_next_bits(rng) >> np.uint64(11)) * 2.0**-53
    return lambda rng, size=None: _as_generator(rng).random(size)


@overload_method(_StreamType, "integers")
def _integers(rng: Any, low: Any, high: Any = None, size: Any = None) -> Any:
    def between(rng: Any, low: Any, high: Any = None, size: Any = None) -> Any:
        if high <= low:
            raise ValueError("rng.integers needs a range with at least one number in it")
        return low + _high_product(_next_bits(rng), np.uint64(high - low))

    if _absent(high):
        return lambda rng, low, high=None, size=None: rng.integers(0, low, size)
    if _absent(size):
        return between
    return lambda rng, low, high=None, size=None: _as_generator(rng).integers(low, high, size)


@overload_method(_StreamType, "choice")
def _choice(rng: Any, a: Any, p: Any = None) -> Any:
    if isinstance(a, types.Integer):
        return lambda rng, a, p=None: _choose(rng, a, p)
    return lambda rng, a, p=None: a[_choose(rng, len(a), p)]
