"""How often intervals hold, and how near default control comes"""

import numpy as np

import mcdist
from benchmarks.timing import EXAMPLES, command, header, row

SOFT_13 = {"start": "13,2,1", "behavior": "random", "episodes": 1e4}
INTERVALS = {
    "First-visit, Blackjack": ("blackjack", "stick:20", {"episodes": 1e4}),
    "Every-visit, the random walk's middle": (
        "random-walk",
        None,
        {"method": "every-visit", "episodes": 1e4},
    ),
    "Ordinary sampling, soft 13 v 2": (
        "blackjack",
        "stick:20",
        SOFT_13 | {"weighting": "ordinary"},
    ),
    "Weighted sampling, soft 13 v 2": ("blackjack", "stick:20", SOFT_13),
    "Stopped by `--half-width 0.02`": ("blackjack", "stick:20", {"half_width": 0.02}),
}
TASKS = [
    "blackjack",
    "blackjack --method epsilon-greedy",
    "blackjack --method off-policy",
    *(f"gym:{name} --gamma 0.99" for name in ("FrozenLake-v1", "FrozenLake8x8-v1")),
    *(f"gym:{name} --gamma 0.99" for name in ("CliffWalking-v1", "Taxi-v4")),
]


def main():
    header("95% interval", "Covers, of 1,000 seeds")
    for name, (model, policy, options) in INTERVALS.items():
        results = (mcdist.predict(model, policy, seed=seed, **options) for seed in range(1000))
        covered = [
            (r.states[3] if "method" in options else r.estimate).covers(r.exact) for r in results
        ]
        row(name, f"{np.mean(covered):.1%}")

    print()
    header("`mcdist control`", "Seeds", "Optimum", "Worst loss", "Most seconds")
    sepsis = f"{EXAMPLES}/sepsis.py:sepsis"
    for task, seeds in [*((task, 5) for task in TASKS), (sepsis, 1)]:
        runs = [command("control", *task.split(), "--seed", seed) for seed in range(1, seeds + 1)]
        loss = max(run.result["optimal"] - run.result["exact"] for run in runs)
        slowest, name = max(run.seconds for run in runs), task.removeprefix(f"{EXAMPLES}/")
        row(name, seeds, f"{runs[0].result['optimal']:.6f}", f"{abs(loss):.6f}", f"{slowest:.0f}")
