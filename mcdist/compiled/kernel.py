"""The decorators that compile mcdist's loops, and the disk cache behind them.

Numba's own cache watches only the file that a function stands in, so it returns old machine code
after a helper or a model is edited, and first runs that race can mix up its numbered files. Here
each compiled function has one file, named by a hash of all that went into it: mcdist's source,
the versions of Python, NumPy and Numba, the processor, and the argument types. A model's type
holds the fingerprint of its code in its name (see `binding`).
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

JIT_ENABLED: bool = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]
CACHED_FILES = 1000
INLINED: dict[str, Any] = {
    "forceinline": True,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
"""Numba's options for a function that only kernels call. A helper is compiled once for each set of
options among its callers, so all use these."""


def kernel(function: F) -> F:
    """Compile a loop that Python calls. Another kernel that calls it inlines it."""
    if not JIT_ENABLED:
        return function
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher: Any = numba.njit(forceinline=True, **options)(function)
    dispatcher._cache = _DiskCache(f"{function.__module__}.{function.__name__}")
    return cast(F, dispatcher)


def inline(function: F) -> F:
    """Make a helper that kernels inline, and that stays plain Python for any other caller."""
    return register_jitable(**INLINED)(function)


def interpreted(function: F) -> F:
    """The plain Python behind a kernel."""
    return cast(F, getattr(function, "py_func", function))


def cache_folder() -> Path:
    return Path(os.environ.get("MCDIST_CACHE") or platformdirs.user_cache_path("mcdist"))


@functools.cache
def source_hash() -> str:
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()


def kernels_loaded() -> int:
    """How many times this process has had to load or compile a kernel."""
    return _DiskCache.asked


class _DiskCache(NullCache):
    asked = 0

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        _DiskCache.asked += 1
        try:
            payload = pickle.loads(self._file(sig, target_context).read_bytes())
        except Exception:  # absent or damaged: either way, compile
            return None
        # Numba would now import all of its compiler, which takes longer than a small run.
        # Finished machine code needs only the allocator.
        rtsys.initialize(target_context)
        return CompileResult._rebuild(target_context, *payload)

    def save_overload(self, sig: Any, data: Any) -> None:
        if data.library.has_dynamic_globals:  # holds addresses that die with this process
            return
        file = self._file(sig, data.target_context)
        with contextlib.suppress(OSError):  # without a cache, runs only start slower
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = file.with_name(f"{uuid.uuid4().hex}.kernel")
            draft.write_bytes(dumps(data._reduce()))
            draft.replace(file)
            for old in sorted(file.parent.glob("*.kernel"), key=os.path.getmtime)[:-CACHED_FILES]:
                old.unlink()

    def _file(self, sig: Any, target_context: Any) -> Path:
        build = source_hash(), sys.version, np.__version__, numba.__version__
        inputs = f"{build} {sig} {target_context.codegen().magic_tuple()}"
        digest = hashlib.sha256(inputs.encode()).hexdigest()[:32]
        return cache_folder() / f"{self._name}-{digest}.kernel"
