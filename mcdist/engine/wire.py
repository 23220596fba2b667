"""Messages as msgpack, with each array as bytes of the narrowest type that holds it exactly.

A packet is the list [version, message], and then the XXH3 hash of that list's bytes as 8 more. An
array is a map with the one key "[]", holding the list [its type, the type it travels as, its shape,
its bytes]. Truth values travel as single bits, and moments as ten numbers each.
"""

import math
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from mcdist.engine.job import Message
from mcdist.errors import DamageError
from mcdist.stats.moments import MOMENTS

VERSION = 1
_ARRAY = "[]"
_WHOLE = [np.dtype(name) for name in ("<u1", "<i1", "<u2", "<i2", "<u4", "<i4")]
_TYPES = {kind.str: kind for kind in (*_WHOLE, *map(np.dtype, ("<u8", "<i8", "<f4", "<f8")))}
_SEAL = 10  # bytes
_GLANCE = 64  # floats that are tried before a whole column is


def pack(message: Message) -> bytes:
    packer = msgpack.Packer(default=_pack_array, autoreset=False)
    packer.pack([VERSION, message])
    packer.pack(xxh3_64_digest(packer.getbuffer()))
    return bytes(packer.bytes())


def unpack(packet: bytes | memoryview) -> Message:
    body, seal = memoryview(packet)[:-_SEAL], packet[-_SEAL:]
    if seal != msgpack.packb(xxh3_64_digest(body)):
        raise DamageError("its checksum is wrong")
    try:
        version, message = msgpack.unpackb(body, object_hook=_unpack_array)
        if version == VERSION:
            return dict(message)
    except (ValueError, TypeError, LookupError) as error:
        raise DamageError(f"it is malformed ({error!r})") from None
    raise DamageError(f"it has version {version}, and this mcdist reads {VERSION}")


def size(message: Any) -> int:
    """About how many bytes its packet has."""
    if isinstance(message, dict):
        return sum(map(size, message.values()))
    return getattr(message, "nbytes", 0)


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value.dtype == MOMENTS:
        kind, narrow = "moments", _narrowed(np.ascontiguousarray(value).view(np.float64))
    else:
        kind = value.dtype.str
        narrow = np.packbits(value) if value.dtype == np.bool_ else _narrowed(value)
    return {_ARRAY: [kind, narrow.dtype.str, value.shape, narrow.ravel().data]}


def _unpack_array(fields: Message) -> Any:
    if _ARRAY not in fields:
        return fields
    kind, carried_as, shape, content = fields[_ARRAY]
    narrow = np.frombuffer(content, _TYPES[carried_as])
    if kind == "moments":
        return narrow.astype(np.float64).view(MOMENTS).reshape(shape)
    if kind == "|b1":
        return np.unpackbits(narrow)[: math.prod(shape)].view(np.bool_).reshape(shape)
    return narrow.astype(_TYPES[kind]).reshape(shape)


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    if array.size == 0:
        return array
    if array.dtype.kind in "iu":
        low, high = (0 if array.dtype.kind == "u" else array.min()), array.max()
        fitting = (
            kind for kind in _WHOLE if np.iinfo(kind).min <= low <= high <= np.iinfo(kind).max
        )
        return array.astype(next(fitting, array.dtype))
    with np.errstate(all="ignore"):
        for kind in ("<i1", "<i2", "<f4"):
            glance = array.flat[:_GLANCE]
            if (glance.astype(kind) == glance).all() and (
                (narrow := array.astype(kind)) == array
            ).all():
                return narrow
    return array
