"""How often `ope`'s intervals hold, over 1,000 recorded logs, where its verdict is to trust them"""

import itertools
import tempfile
from pathlib import Path

import numpy as np
from pyarrow import compute, parquet

import mcdist
from benchmarks.timing import header, row
from mcdist.commands.ope import ESTIMATORS

LOGS, LAKE = 1000, "gym:FrozenLake-v1"


def wavering(model, epsilon):
    """The optimal policy, with this chance of a random action."""
    best = mcdist.solve(model, gamma=0.99).policy
    return lambda state: epsilon / 4 + (1 - epsilon) * (np.arange(4) == best[state])


def main():
    cases = {  # model, behavior, target, gamma, episodes
        "Blackjack, random for optimal": ("blackjack", "random", "optimal", 1, 2000),
        "FrozenLake, ε 0.2 for 0.15": (LAKE, wavering(LAKE, 0.2), wavering(LAKE, 0.15), 0.99, 1000),
        "FrozenLake, random for ε 0.9": (LAKE, "random", wavering(LAKE, 0.9), 0.99, 20_000),
        "FrozenLake, ε 0.15 for 0.05": (
            LAKE,
            wavering(LAKE, 0.15),
            wavering(LAKE, 0.05),
            0.99,
            1000,
        ),
    }
    header("Log", "Trusted", *(name.replace("_", " ") for name in ESTIMATORS))
    for title, (model, behavior, target, gamma, size) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            file, options = Path(folder) / "log.parquet", {"episodes": size * LOGS, "seed": 1}
            truth = mcdist.record(model, behavior, target=target, gamma=gamma, to=file, **options)
            table = parquet.read_table(file)
        ends = np.searchsorted(compute.divide(table["episode"], size), np.arange(LOGS + 1))
        results = (mcdist.ope(table[a:b], gamma=gamma) for a, b in itertools.pairwise(ends))
        trusted = [each.estimates for each in results if each.verdict["trusted"]]
        cells = []
        for name in ESTIMATORS:
            held = [each[name].covers(truth.exact) for each in trusted if each[name].half_width]
            cells.append(f"{np.mean(held):.1%} of {len(held)}" if held else "none given")
        row(title, len(trusted), *cells)
