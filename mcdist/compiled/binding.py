"""Turns an ordinary object into one that kernels can take, with its methods inlined.

The attributes that its methods read become the fields of a tuple, so a change of parameters needs
no new code. The methods are attached to that tuple's Numba type, which is named after their
fingerprint, so a change of code can never meet old machine code.
"""

import contextlib
import dataclasses
import inspect
from collections.abc import Iterable
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import models, register_model, typeof_impl

from mcdist.compiled.extending import overload_method
from mcdist.compiled.fingerprint import (
    fingerprint,
    globals_read,
    is_own_code,
    members_read,
    names_in,
    source_of,
)
from mcdist.compiled.kernel import INLINED

# A bad index or a division by zero in a user's code is an error rather than a corrupted run.
_CHECKED: dict[str, Any] = {"boundscheck": True, "error_model": "python"}


class _Bound(tuple[Any, ...]):
    """Looks like a named tuple to Numba, but allows any field name."""

    _fields: tuple[str, ...]
    _asdict = None
    _numba_type_: Any


typeof_impl.register(_Bound)(lambda bound, _: bound._numba_type_)


def bind(instance: object, methods: Iterable[str]) -> Any:
    """A stand-in for `instance`, on which a kernel can call `methods`."""
    functions, fields = _members(instance, methods)
    field_types = [numba.typeof(value) for value in fields.values()]
    name = f"{type(instance).__name__}_{fingerprint((functions, tuple(fields), str(field_types)))}"
    # Numba's cache pickles both classes by name, so they must be found in this module.
    if name not in globals():
        bound: Any = type(name, (_Bound,), {"_fields": tuple(fields), "__module__": __name__})
        kind = type(f"{name}_type", (types.NamedTuple,), {"__module__": __name__})
        globals().update({name: bound, kind.__name__: kind})
        register_model(kind)(models.TupleModel)
        bound._numba_type_ = kind(field_types, bound)
        copier = _Copier(name)
        for method, function in functions.items():
            _attach(kind, method, copier.function(function))
    return globals()[name](fields.values())


def _members(
    instance: object, methods: Iterable[str]
) -> tuple[dict[str, FunctionType], dict[str, Any]]:
    """The methods and the attributes that `methods` can reach."""
    functions: dict[str, FunctionType] = {}
    fields: dict[str, Any] = {"_": 0}  # Numba cannot call a method of an empty tuple
    seen: set[Any] = set()
    wanted, inner = list(methods), dict[str, object]()
    for name in wanted:  # grows as methods mention further names
        if name in seen or inspect.getattr_static(instance, name, None) is None:
            continue
        seen.add(name)
        member = source_of(getattr(instance, name))
        if inspect.ismethod(member):
            functions[name] = source_of(member.__func__)
            wanted += _names_reached(functions[name], seen)
        elif callable(member):
            functions[name] = _as_method(member)
        elif dataclasses.is_dataclass(member):
            inner[name] = member
        else:
            with contextlib.suppress(ValueError):  # if it is really read, Numba names the line
                value = np.array(member) if isinstance(member, list) else member
                if isinstance(value, np.ndarray):  # a change would leak from episode to episode
                    value = np.ascontiguousarray(value).view()
                    value.flags.writeable = False
                numba.typeof(value)
                fields[name] = value
    return functions, fields | {name: bind(member, wanted) for name, member in inner.items()}


def _names_reached(function: FunctionType, seen: set[Any]) -> list[str]:
    """The names in a function and in its helpers, to which it may hand `self`."""
    names = names_in(function.__code__)
    values = list(globals_read(function).values())
    for value in map(source_of, values):
        if is_own_code(value) and (value, *names) not in seen:
            seen.add((value, *names))
            if isinstance(value, ModuleType):
                values += members_read(value, names).values()
            else:
                names = names + _names_reached(value, seen)
    return names


def _as_method(function: Any) -> Any:
    return lambda self, *arguments: function(*arguments)


def _attach(kind: type, name: str, function: FunctionType) -> None:
    def implementation(*_: Any, **__: Any) -> FunctionType:
        return function

    implementation.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    overload_method(kind, name, **_CHECKED)(implementation)


class _Copier:
    """Copies functions so that the helpers they call are compiled, leaving the originals alone."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._copies: dict[Any, Any] = {}

    def function(self, original: FunctionType) -> FunctionType:
        cells = tuple(CellType() for _ in original.__closure__ or ())
        scope: dict[str, Any] = {"__name__": __name__}
        copy = FunctionType(original.__code__, scope, None, original.__defaults__, cells)
        # Machine code is linked by name, and two versions of a helper may be loaded at once.
        copy.__qualname__ = f"{self._label}_{len(self._copies)}.{original.__name__}"
        self._copies[original] = numba.njit(**INLINED | _CHECKED)(copy)
        names = names_in(original.__code__)
        scope |= {name: self._value(value, names) for name, value in globals_read(original).items()}
        for cell, source in zip(cells, original.__closure__ or (), strict=True):
            cell.cell_contents = self._value(source.cell_contents, names)
        return copy

    def _value(self, value: Any, names: list[str]) -> Any:
        value = source_of(value)
        if isinstance(value, np.ndarray | list):  # as it is now, which is what was fingerprinted
            with contextlib.suppress(ValueError):
                return np.array(value)
        if not is_own_code(value):
            return value
        if isinstance(value, FunctionType):
            if value not in self._copies:
                self.function(value)
            return self._copies[value]
        if (visit := (value, *names)) not in self._copies:
            self._copies[visit] = module = ModuleType(value.__name__)
            for name, member in members_read(value, names).items():
                setattr(module, name, self._value(member, names))
        return self._copies[visit]
