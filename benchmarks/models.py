"""Users' own models"""

import inspect
import tempfile
from pathlib import Path

import duckdb
import gymnasium

import mcdist
from benchmarks import peers
from benchmarks.speed import blackjack
from benchmarks.timing import command, compare, header, rates, row
from mcdist.models import blackjack as built_in

BIG_TABLE = """
SELECT 's' || (i // 10) AS state, 'a' || (i % 2) AS action,
       's' || (hash(i) % 1000000) AS next_state, 0.2 AS probability, round(random(), 3) AS reward
FROM range(10000000) AS _(i)
"""


def stepped():
    return mcdist.predict("gym:Blackjack-v1", lambda s: s[0] < 20, episodes=5e4, seed=1).episodes


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        header("Work a second", "mcdist", "Against", "Its rate", "Ratio")
        (folder / "own.py").write_text(inspect.getsource(built_in))
        own, ours = rates(lambda: blackjack(f"{folder}/own.py:Blackjack"), blackjack)
        compare("Blackjack from a user's file, episodes", own, "the built-in", ours)
        ours, loop = rates(stepped, lambda: peers.gymnasium_blackjack(20_000), turns=3)
        compare("`gym:Blackjack-v1` stepped, episodes", ours, "a hand-written loop", loop)
        env, model = gymnasium.make("Taxi-v4", fickle_passenger=True), "gym:Taxi-v4"
        options = {"params": {"fickle_passenger": True}, "max_steps": 200, "episodes": 1000}
        ours, loop = rates(
            lambda: mcdist.predict(model, "random", **options).steps,
            lambda: peers.gymnasium_steps(env),
        )
        compare("A fickle Taxi stepped, steps", ours, "a loop that only steps", loop)

        print()
        header("A table of 1M states and 10M rows, whole process", "Seconds", "Peak MB")
        for file in (folder / "big.csv", folder / "big.parquet"):
            duckdb.sql(f"COPY ({BIG_TABLE}) TO '{file}'")
            run = command("predict", file, "--policy", "random", "--gamma", 0.5, "--episodes", 1000)
            row(file.suffix, f"{run.seconds:.1f}", f"{run.megabytes:,.0f}")
