"""What a function reads from outside itself, and a hash of it all.

Numba freezes globals into machine code. So the hash covers a function's bytecode and the present
value of all that it reads, through helpers and modules, and not the files they came from. That
holds for a notebook as well as for a file, and on a worker that has neither.
"""

import dis
import enum
import functools
import hashlib
import sys
import uuid
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np

_KNOWN_TO_NUMBA = {"numpy", "numba", "scipy", *sys.stdlib_module_names} - {"__main__"}
_OURS = {"mcdist", "gymnasium", "builtins", "typing"}
_INCIDENTAL = {"__module__", "__doc__", "__repr__", "__firstlineno__", "run", "_keys", "_places"}
_PLAIN = (NoneType, int, float, complex, str, bytes, range, slice, np.generic, np.dtype, enum.Enum)


def source_of(value: Any) -> Any:
    """The plain function behind one that its author compiled; any other value as it is."""
    return getattr(value, "py_func", value) if callable(value) else value


def is_own_code(value: Any) -> bool:
    """Whether this is a function or a module that we must compile, since Numba does not know it."""
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] not in _KNOWN_TO_NUMBA
    return isinstance(value, FunctionType) and not _from_library(value)


def names_in(code: CodeType) -> list[str]:
    """The names of the globals and attributes that code mentions."""
    return sorted({name for part in _parts(code) for name in part.co_names})


def globals_read(function: FunctionType) -> dict[str, Any]:
    names = _globals_named(function.__code__) & function.__globals__.keys()
    return {name: function.__globals__[name] for name in sorted(names)}


def members_read(module: ModuleType, names: list[str]) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names if hasattr(module, name)}


def fingerprint(value: Any) -> str:
    """A hash that changes whenever the code compiled from `value` would."""
    digest = hashlib.sha256()
    for token in _tokens(value, [], {}):
        digest.update(repr(token).encode())
    return digest.hexdigest()[:24]


def signature(value: Any) -> str:
    """A hash of an object's or a class's code and attributes, as far as they can be told."""
    digest = hashlib.sha256()
    for token in _tokens(_opened(value, 3), [], {}):
        digest.update(b"" if isinstance(token, uuid.UUID) else repr(token).encode())
    return digest.hexdigest()[:24]


def _opened(value: Any, depth: int) -> Any:
    if not depth or isinstance(value, FunctionType | ModuleType) or not hasattr(value, "__dict__"):
        return value
    classes = (value if isinstance(value, type) else type(value)).__mro__
    own = [vars(kind) for kind in classes if kind.__module__.partition(".")[0] not in _OURS]
    members = {name: member for each in (*own, vars(value)) for name, member in each.items()}
    return {k: _opened(v, depth - 1) for k, v in members.items() if k not in _INCIDENTAL}


def _from_library(value: Any) -> bool:
    return str(getattr(value, "__module__", None)).partition(".")[0] in _KNOWN_TO_NUMBA


@functools.lru_cache(1024)
def _globals_named(code: CodeType) -> frozenset[str]:
    instructions = (each for part in _parts(code) for each in dis.get_instructions(part))
    return frozenset(each.argval for each in instructions if each.opname == "LOAD_GLOBAL")


def _parts(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _parts(constant)


def _tokens(value: Any, names: list[str], seen: dict[Any, int]) -> Iterator[Any]:
    """`names` are those in the function that reads `value`: they say what it uses of a module."""
    value = source_of(value)
    children: Any = ()
    if is_own_code(value):
        visit = (value, *names) if isinstance(value, ModuleType) else value
        if visit in seen:
            yield "again", seen[visit]
            return
        seen[visit] = len(seen)
        if isinstance(value, ModuleType):
            children = [members_read(value, names)]
        else:
            names = names_in(value.__code__)
            cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
            defaults = (value.__defaults__, value.__kwdefaults__)
            children = [value.__code__, defaults, cells, globals_read(value)]
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_exceptiontable
        yield value.co_argcount, value.co_freevars
        children = value.co_consts
    elif isinstance(value, _PLAIN) or value is ...:
        yield value
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, tuple | list | dict | frozenset):
        yield type(value).__name__, getattr(value, "_fields", None)
        children = value.items() if isinstance(value, dict) else value
        children = sorted(children, key=repr) if isinstance(value, frozenset) else children
    elif isinstance(value, enum.EnumType):
        children = value.__members__.values()
    elif isinstance(value, type) and issubclass(value, tuple | BaseException):
        yield value.__qualname__, getattr(value, "_fields", None)
        children = [getattr(value, "_field_defaults", None)]
    elif isinstance(value, ModuleType) or (_from_library(value) and hasattr(value, "__name__")):
        yield getattr(value, "__module__", None), value.__name__
    else:
        yield uuid.uuid4()  # we cannot tell when this changes, so it matches nothing
    for child in children:
        yield from _tokens(child, names, seen)
    yield "end"
