"""The workers as the driver sees them: hired, put to work, watched, and replaced."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from mcdist.errors import InputError, RunError
from mcdist_cluster.actors import Setting, WorkerActor
from mcdist_cluster.dispatch import MOST_DEATHS

FROZEN = 30.0
"""Seconds without an answer, after which a worker is given up."""
_ROUNDS = 1.0  # seconds between looks for free CPUs, and between pings when nothing comes in
_CPU_WAIT = 5.0  # seconds for which the CPUs of a job that has just ended may still seem taken
_DESERTED = 120.0  # seconds without any worker, after which the run ends


@dataclass
class _Hand:
    actor: Any
    ping: Any  # unanswered, or None
    pinged: float
    arrived: bool = False
    work: Any = None


class Crew:
    """So many workers or, given no number, one on each CPU that is free or becomes so."""

    def __init__(self, workers: int | None, setting: Setting) -> None:
        self._wanted, self._setting = workers, setting
        self._hands: dict[int, _Hand] = {}
        self._numbers, self._stillborn = itertools.count(), 0
        self._work: Callable[[Any], Any] = lambda _: None
        self._looked = self._manned = time.monotonic()
        options: Any = {"num_cpus": 1, "concurrency_groups": {"ping": 1}}
        self._kind: Any = ray.remote(**options)(WorkerActor)
        self._hire(_places(workers))

    def __len__(self) -> int:
        return len(self._hands)

    def set_to(self, work: Callable[[Any], Any]) -> None:
        """`work` makes the call on an actor, for these workers and for any that come later."""
        self._work, self._manned = work, time.monotonic()
        for hand in self._hands.values():
            hand.work = work(hand.actor)

    def review(self, stalled: bool) -> dict[int, str]:
        """Replace the workers that are lost, and return the cause of each loss."""
        now, deaths = time.monotonic(), dict[int, str]()
        calls = {c: n for n, h in self._hands.items() for c in (h.ping, h.work) if c is not None}
        for call in ray.wait(list(calls), num_returns=len(calls), timeout=0)[0] if calls else ():
            hand = self._hands[calls[call]]
            try:
                ray.get(call)
            except RayError as error:
                deaths[calls[call]] = cause_of(error)
            else:
                hand.arrived = True
                hand.ping, hand.work = (hand.ping, None) if call == hand.work else (None, hand.work)
        for number, hand in self._hands.items():
            if hand.arrived and hand.ping is not None and now - hand.pinged > FROZEN:
                deaths[number] = f"it did not answer for {FROZEN:g} seconds"
            elif stalled and hand.ping is None and now - hand.pinged > _ROUNDS:
                hand.ping, hand.pinged = hand.actor.ping.remote(), now
        for number in deaths:
            ray.kill(self._hands.pop(number).actor)
        self._check_hope(deaths, stalled, now)
        self._hire(self._vacancies(now))
        return deaths

    def close(self) -> None:
        for hand in self._hands.values() if ray.is_initialized() else ():
            ray.kill(hand.actor)

    def _hire(self, count: int) -> None:
        for number in itertools.islice(self._numbers, count):
            actor = self._kind.remote(self._setting, number)
            hand = self._hands[number] = _Hand(actor, actor.ping.remote(), time.monotonic())
            hand.work = self._work(actor)

    def _vacancies(self, now: float) -> int:
        if self._wanted is not None:
            return self._wanted - len(self)
        if now - self._looked < _ROUNDS:
            return 0
        self._looked = now
        return max(_free_cpus() - sum(not hand.arrived for hand in self._hands.values()), 0)

    def _check_hope(self, deaths: dict[int, str], stalled: bool, now: float) -> None:
        """Workers that die before they hold a batch leave no mark on any, so they count here."""
        self._stillborn = (self._stillborn + bool(deaths)) * stalled
        if self._stillborn > 4 * MOST_DEATHS:
            raise RunError(f"Workers keep dying as they start: {deaths.popitem()[1]}")
        if any(hand.arrived for hand in self._hands.values()):
            self._manned = now
        elif now - self._manned > _DESERTED:
            raise RunError(f"The cluster has had no CPU for a worker for {_DESERTED:g} seconds.")


def cause_of(error: RayError) -> str:
    """Why an actor was lost. If it could not even be made, trying again would not help."""
    if isinstance(error, RayTaskError):
        if isinstance(error.cause, InputError):
            raise InputError(str(error.cause)) from None
        return repr(error.cause)
    if getattr(error, "actor_init_failed", False):
        last = str(error).strip().splitlines()[-1].partition("Error: ")[2]
        raise InputError(f"A node of the cluster cannot run this mcdist: {last}") from None
    return type(error).__name__


def _free_cpus() -> int:
    return int(ray.available_resources().get("CPU", 0))


def _places(workers: int | None) -> int:
    """An actor that cannot be placed would wait for ever."""
    cpus, deadline = int(ray.cluster_resources().get("CPU", 0)), time.monotonic() + _CPU_WAIT
    if (workers or 1) > cpus:
        raise InputError(f"Too few CPUs: {workers or 1} workers need one each, and Ray has {cpus}.")
    while not (free := _free_cpus()):
        if time.monotonic() > deadline:
            raise InputError(f"Too few CPUs: other jobs hold all the {cpus} that Ray has.")
        time.sleep(0.1)
    return workers or free
