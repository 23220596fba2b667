"""What all the benchmarks share."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from mcdist.report.numbers import short

EXAMPLES = Path(__file__).parents[1] / "examples"


def seconds(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def rates(*works, turns=5):
    """The best rate of each work, which returns its own count. They take turns, so that a busy
    moment of the machine falls on all alike."""
    best = [0.0] * len(works)
    for _ in range(turns):
        for place, work in enumerate(works):
            began = time.perf_counter()
            count = work()
            best[place] = max(best[place], count / (time.perf_counter() - began))
    return best


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def compare(name, ours, peer, theirs):
    ratio = ours / theirs
    row(name, short(ours), peer, short(theirs), f"{ratio:,.{2 if ratio < 20 else 0}f}×")


class Process(NamedTuple):
    printed: bytes
    seconds: float
    megabytes: float

    @property
    def result(self):
        return json.loads(self.printed)


_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - began, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def command(*words, **environment):
    """The installed command as a whole process, start-up included. A small process launches it,
    because a child's peak memory is never below its parent's."""
    quiet = {"MCDIST_PROGRESS": "1e9"}
    program = Path(sys.executable).with_name("mcdist")
    with tempfile.TemporaryDirectory() as folder:
        words = [sys.executable, "-S", "-c", _LAUNCHER, program, *map(str, words), "--json"]
        printed = subprocess.check_output(words, cwd=folder, env=os.environ | quiet | environment)
    result, measured = printed.splitlines()
    return Process(result, *map(float, measured.split()))
