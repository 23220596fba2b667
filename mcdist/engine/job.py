"""All that an executor knows of a job.

A job is fixed, and is copied to every worker. Its ledger is what changes, and only the learner has
one. A batch's summary depends on the job and the batch alone, and a ledger's plan on the summaries
merged so far alone. Summaries are merged in order, so where and when a batch ran leaves no trace.
"""

from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, runtime_checkable

from mcdist.stats.estimate import Estimate

Message: TypeAlias = dict[str, Any]
"""Numbers, text and arrays by name, nested as deep as need be."""


class Batch(NamedTuple):
    number: int  # its place in the order of merging
    first: int  # the episodes or samples before it
    size: int
    orders: bytes = b""  # a packed message for the whole round, such as the policy to play


class Progress(NamedTuple):
    activity: str
    done: int
    unit: str
    fraction: float | None  # of the whole job, where that can be foreseen
    estimate: Estimate | None = None


class Ledger(Protocol):
    """It also names in `KEPT` the attributes that a checkpoint must hold."""

    @property
    def finished(self) -> bool: ...

    def planned(self) -> int:
        """How many batches are planned so far. Merging may plan more."""

    def batch(self, number: int) -> Batch:
        """One that is planned and not yet merged."""

    def merge(self, batch: Batch, summary: Message, seconds: float) -> None:
        """Take in the next batch. Only a limit on time may make use of `seconds`."""

    def progress(self) -> Progress: ...


L_co = TypeVar("L_co", bound=Ledger, covariant=True)


class Job(Protocol[L_co]):
    """One whose model has chance of its own says so in an attribute `unseeded`."""

    def ledger(self) -> L_co: ...

    def simulate(self, batch: Batch) -> Message:
        """The batch's summary or, if the job is `Folding`, its trajectories."""


@runtime_checkable
class Folding(Protocol):
    def fold(self, trajectories: Message) -> Message:
        """Their summary. Either the worker or the learner may make it."""
