"""Packs a job, with the user's own code inside it, for workers that cannot see their files."""

import contextlib
import io
import random
import socket
from importlib.metadata import version
from typing import Any

import numpy as np
from ray import cloudpickle

from mcdist.compiled.kernel import source_hash
from mcdist.errors import InputError
from mcdist.usercode import users_modules


def own_version() -> str:
    return f"mcdist {version('mcdist')} (source {source_hash()[:8]})"


def versions() -> str:
    """All that must match for a batch to come out the same. Ray checks its own, and Python's."""
    return f"{own_version()}, NumPy {version('numpy')} and Numba {version('numba')}"


def check_versions(drivers: str) -> None:
    if versions() != drivers:
        raise InputError(f"{socket.gethostname()} has {versions()}, and the driver has {drivers}.")


def pack(job: Any) -> bytes:
    """Classes and functions travel as bytecode, with the present values of the globals that they
    read. So a worker runs what the driver would, whether it came from a file or a notebook."""
    packer: Any = _Reseeder if getattr(job, "unseeded", False) else cloudpickle.Pickler
    already = cloudpickle.list_registry_pickle_by_value()
    with contextlib.ExitStack() as undo:
        for name, module in users_modules().items():
            if name == module.__name__ and name not in already:
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            packer(packed := io.BytesIO()).dump(job)
        except Exception as error:
            raise InputError(
                f"The model or the policy cannot be sent to workers: {error}. Keep open files, "
                "locks and connections out of it and its modules, or use --workers 0."
            ) from None
    return packed.getvalue()


class _Reseeder(cloudpickle.Pickler):
    def reducer_override(self, part: Any) -> Any:
        """A model that ignores `rng` may have a generator of its own. Each copy of that starts
        anew, or all the workers would draw the same samples."""
        if isinstance(part, np.random.BitGenerator | np.random.RandomState | random.Random):
            return type(part), ()
        return super().reducer_override(part)  # type: ignore[no-untyped-call]
