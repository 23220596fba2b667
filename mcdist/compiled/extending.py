"""Numba's ways of teaching it a function, with the options that mcdist always wants."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import extending

from mcdist.compiled.kernel import INLINED

F = TypeVar("F", bound=Callable[..., Any])

_api: Any = extending  # its stubs leave out half of the options


def intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    """A function that writes its own LLVM code, and that only kernels can call."""
    return extending.intrinsic(typer)


def overload(function: Callable[..., Any], **options: Any) -> Callable[[F], F]:
    """Decorates what picks the compiled form of `function` from its arguments' types."""
    return _api.overload(function, strict=False, jit_options=INLINED, **options)  # type: ignore[no-any-return]


def overload_method(kind: type, name: str, **options: Any) -> Callable[[F], F]:
    return _api.overload_method(kind, name, strict=False, jit_options=INLINED | options)  # type: ignore[no-any-return]
