"""Models of other shapes"""

import random
from collections import Counter

import numpy as np

import mcdist
from benchmarks import awkward
from benchmarks.timing import command, header, rates, row
from mcdist.report.numbers import short

CASES = [  # the model, and the episodes of a default prediction
    ("Episodes of 100,000 steps", awkward.Long, 500),
    ("1,000 actions", awkward.Prices, 1_000_000),
    ("A million states", awkward.Plain, 1_000_000),
]


def by_hand(model, steps=2_000_000):
    """First-visit V and Q of a random policy on the same model, in plain Python."""
    source, gains, visits, done = np.random.default_rng(1), Counter(), Counter(), 0
    actions = model.actions if isinstance(model.actions, int) else len(model.actions)
    while done < steps:
        state, trail, ended = model.reset(source), [], False
        while not ended:
            seen, action = model.observe(state), random.randrange(actions)
            state, reward, ended = model.step(state, action, source)
            trail.append((seen, action, reward))
        gain, firsts, done = 0.0, {}, done + len(trail)
        for seen, action, reward in reversed(trail):
            firsts[seen, None] = firsts[seen, action] = gain = gain + reward
        gains.update(firsts)
        visits.update(firsts.keys())
    return done


def main():
    header("`predict`, steps a second", "From Python", "A loop by hand", "Ratio")
    for title, kind, _ in CASES:
        ours, theirs = rates(
            lambda: mcdist.predict(kind, "random", seed=1).steps,  # noqa: B023
            lambda: by_hand(kind()),  # noqa: B023
            turns=2,
        )
        row(title, short(ours), short(theirs), f"{ours / theirs:.0f}×")

    print()
    header("Whole process, on one core", "`predict`", "With ten times the episodes", "`control`")
    for title, kind, episodes in CASES:
        words = f"{awkward.__file__}:{kind.__name__}", "--workers", 0, "--seed", 1
        runs = [
            *(
                command("predict", *words, "--policy=random", "--episodes", n * episodes)
                for n in (1, 10)
            ),
            command("control", *words),
        ]
        row(title, *(f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB" for run in runs))
