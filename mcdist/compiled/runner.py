"""Runs a user's object in a kernel, and says what went wrong in the user's own terms."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from mcdist.compiled.binding import bind
from mcdist.compiled.diagnosis import COMPILE_ERRORS, cannot_compile
from mcdist.compiled.kernel import JIT_ENABLED
from mcdist.interrupts import postponed

T = TypeVar("T")

UNCOMPILED = (
    "Rewrite that with numbers, tuples and NumPy arrays, or run it as plain Python: "
    "put `compiled = False` in its class."
)


class Runner:
    def __init__(
        self, instance: Any, methods: Sequence[str], compiled: bool, name: str, way_out: str
    ) -> None:
        """`way_out` is the advice for when the methods cannot be compiled."""
        self.compiled = compiled and JIT_ENABLED
        self._instance, self._methods, self._name, self._way_out = instance, methods, name, way_out
        self._bound: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bound": None}

    def run(self, compiled: Callable[[Any], T], uncompiled: Callable[[Any], T]) -> T:
        """The two do the same, with the bound object and with the object itself."""
        if not self.compiled:
            return uncompiled(self._instance)
        try:
            self._bound = self._bound or bind(self._instance, self._methods)
            # Numba runs Python to unpack a generator, and crashes if that raises. Nor can an
            # exception leave a callback. A second Ctrl-C still ends a policy that hangs in one.
            with postponed(unless_repeated=True):
                return compiled(self._bound)
        except COMPILE_ERRORS as error:
            uncompiled(self._instance)  # a plain mistake is best shown by Python
            raise cannot_compile(self._name, error, self._way_out) from None
        except Exception:
            uncompiled(self._instance)  # machine code has no traceback, but Python meets the same
            raise
