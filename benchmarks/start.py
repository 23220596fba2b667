"""Start-up"""

import tempfile
from pathlib import Path

import mcdist
from benchmarks.timing import EXAMPLES, command, header, row, seconds

CASES = [  # the command, what it is given, and options that leave it little to do
    ("pi", (), {"samples": 1000}),
    ("solve", ("student",), {}),
    ("predict", ("blackjack",), {"policy": "stick:20", "episodes": 1000}),
    ("predict", ("casino",), {"policy": "random", "episodes": 1000}),
    ("control", (f"{EXAMPLES}/inventory.py:Inventory",), {"episodes": 100, "max_steps": 10}),
    ("search", ("connect-four",), {"simulations": 1000}),
    ("search", ("go",), {"simulations": 100}),
    ("match", ("tic-tac-toe",), {"games": 2}),
]


def main():
    header("A tiny job, in seconds", "First run", "Later runs", "A further call from Python")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.csv"
        mcdist.record("blackjack", "random", target="stick:17", episodes=1000, to=log)
        for number, (name, given, options) in enumerate([*CASES, ("ope", (log,), {})]):
            words = name, *given, *(f"--{k.replace('_', '-')}={v}" for k, v in options.items())
            caches = [f"{folder}/{number}-{turn}" for turn in range(2)]
            first = min(command(*words, MCDIST_CACHE=each).seconds for each in caches)
            later = [command(*words, MCDIST_CACHE=each).seconds for each in caches]
            call = min(seconds(getattr(mcdist, name), *given, **options) for _ in range(3))
            title = " ".join([name, *(Path(each).name for each in given)])
            row(f"`{title}`", f"{first:.1f}", f"{min(later):.1f}", f"{call:.3f}")
