"""All of a job that changes, and the checkpoint in which it is saved or passed to another process.

A checkpoint is data alone. Each class names in `KEPT` the attributes to save, and they are put back
into a ledger that the job has just made. Those names, less their underscores, are thus part of the
format of saved runs. A class that must then mend itself has a method `restored`.
"""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from mcdist.engine import wire
from mcdist.engine.job import Ledger
from mcdist.errors import DamageError, McdistError

L = TypeVar("L", bound=Ledger)


@dataclass
class Books(Generic[L]):
    ledger: L
    merged: int = 0
    seconds: float = 0.0  # spent sampling
    serial: float = 0.0  # seconds that a learner on Ray would have spent on what was merged here
    bytes_received: int = 0
    trajectory_batches: int = 0
    retries: int = 0
    workers: int = 0
    failure: McdistError | None = None

    KEPT = ("ledger", "merged", "seconds", "bytes_received", "trajectory_batches", "retries")

    @property
    def closed(self) -> bool:
        return self.ledger.finished or self.failure is not None

    def checkpoint(self) -> bytes:
        return wire.pack(_saved(self))

    def restore(self, checkpoint: bytes) -> None:
        try:
            _restored(self, wire.unpack(checkpoint))
        except (LookupError, TypeError, ValueError) as error:
            raise DamageError(f"it does not fit this job ({error})") from None


def _saved(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_saved, value))
    if not hasattr(value, "KEPT"):
        return value
    saved = {name.lstrip("_"): _saved(getattr(value, name)) for name in value.KEPT}
    if "index" in saved:  # the rest are its columns, which `Index.fit` will lengthen again
        return saved | {
            k: column[: len(value.index)] for k, column in saved.items() if k != "index"
        }
    return saved


def _restored(blank: Any, saved: Any) -> Any:
    if hasattr(blank, "KEPT"):
        for name in blank.KEPT:
            setattr(blank, name, _restored(getattr(blank, name), saved[name.lstrip("_")]))
        getattr(blank, "restored", lambda: None)()
        return blank
    if isinstance(blank, list) and blank and hasattr(blank[0], "KEPT"):
        return [_restored(*pair) for pair in zip(blank, saved, strict=True)]
    if _form(blank) != _form(saved):
        raise ValueError(f"{_form(saved)} stands for {_form(blank)}")
    return saved


def _form(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape[1:]
    return next(kind for kind in (int | float, list | tuple, object) if isinstance(value, kind))
