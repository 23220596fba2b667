"""Seeded faults at random moments. `make faults` runs a hundred."""

import functools
import itertools
import os
import random
import time
from pathlib import Path

import psutil
import pytest

from tests.cluster.sandbox import finished, needs, outside_run, until

pytestmark = needs()

JOBS = (
    "predict blackjack --policy stick:20 --episodes 1.5e8",
    "control gym:FrozenLake-v1 --gamma 0.99 --episodes 6e6",
    "search connect-four --simulations 1.2e7 --trees 40",
)
FAULTS = ("worker", "learner", "driver", "freeze", "node")
RUNS = int(os.environ.get("MCDIST_FAULT_RUNS", len(FAULTS)))
PLAN = zip(range(RUNS), itertools.cycle(FAULTS), itertools.cycle(JOBS), strict=False)


@functools.cache
def undisturbed(command, job):
    return outside_run(command(*job.split(), "--seed", 1, "--workers", 0, "--json").stdout)


@pytest.mark.parametrize(("seed", "fault", "job"), list(PLAN))
def test_a_fault_changes_nothing(cluster, command, seed, fault, job):
    expected, luck = undisturbed(command, job), random.Random(seed)
    joins = fault == "node" or luck.random() < 0.5
    if joins:
        cluster.add_node()
    place = ("--address", cluster.address) if joins else ("--workers", 2)
    words = *job.split(), "--seed", 1, *place, "--json", "--out", "run"
    driver = cluster.head.start("mcdist", *words)
    until(lambda: len(cluster.processes("ray::WorkerActor")) == 2)
    if luck.random() < 0.8:  # and otherwise, perhaps before there is any checkpoint
        until(Path("run/checkpoint.msgpack").exists)
    time.sleep(luck.uniform(0, 1))

    assert not Path("run/result.json").exists()
    if fault == "node":
        cluster.lose_node()
    elif fault == "driver":
        psutil.Process(driver.pid).children()[0].kill()
        driver.communicate()
        driver = cluster.head.start("mcdist", "resume", "run", "--workers", seed % 2, "--json")
    else:
        kind = "ray::LearnerActor" if fault == "learner" else "ray::WorkerActor"
        victim = luck.choice(until(lambda: cluster.processes(kind)))
        victim.suspend() if fault == "freeze" else victim.kill()

    assert outside_run(finished(driver).stdout) == expected
    until(lambda: not cluster.processes("Actor") and not cluster.processes("/mcdist-"))
