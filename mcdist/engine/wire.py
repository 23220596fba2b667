"""Messages as msgpack, with each array as bytes of the narrowest type that holds it exactly.

A packet is the list [version, message]. An array is a map with the one key "[]", holding the list
[its type, the type it travels as, its shape, its bytes]. Truth values travel as single bits.
"""

import math
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from mcdist.engine.job import Message
from mcdist.errors import RunError

VERSION = 1
_ARRAY = "[]"
_WHOLE = [np.dtype(name) for name in ("<u1", "<i1", "<u2", "<i2", "<u4", "<i4")]
_GLANCE = 64  # floats that are tried before a whole column is


def pack(message: Message) -> bytes:
    return msgpack.packb([VERSION, message], default=_pack_array)


def unpack(packet: bytes | memoryview) -> Message:
    try:
        version, message = msgpack.unpackb(packet, object_hook=_unpack_array)
    except (ValueError, TypeError) as error:
        raise RunError(f"A message was damaged: {error}") from None
    if version != VERSION:
        raise RunError(f"A message has version {version}, but this mcdist reads {VERSION}.")
    return dict(message)


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    narrow = np.packbits(value) if value.dtype == np.bool_ else _narrowed(value)
    return {_ARRAY: [value.dtype.str, narrow.dtype.str, value.shape, narrow.ravel().data]}


def _unpack_array(fields: Message) -> Any:
    if _ARRAY not in fields:
        return fields
    kind, carried_as, shape, content = fields[_ARRAY]
    narrow = np.frombuffer(content, carried_as)
    if np.dtype(kind) == np.bool_:
        return np.unpackbits(narrow)[: math.prod(shape)].view(np.bool_).reshape(shape)
    return narrow.astype(kind).reshape(shape)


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
