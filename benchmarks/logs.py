"""Off-policy evaluation as a whole process, beside a pandas script"""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

import mcdist
from benchmarks.timing import command, header, row, seconds

EPISODES = 7.3e6  # 10 million rows
SCRIPT = """
import sys
import numpy as np
import pandas as pd

names = ["episode", "step", "reward", "behavior_prob", "target_prob"]
read = pd.read_parquet(sys.argv[1], columns=names) if sys.argv[1].endswith("parquet") else None
log = pd.read_csv(sys.argv[1], usecols=names) if read is None else read
log = log.sort_values(["episode", "step"])
log["weight"] = (log.target_prob / log.behavior_prob).groupby(log.episode, sort=False).cumprod()
log["weighted"] = log.weight * log.reward
ends = log.groupby("episode", sort=False).agg(
    gain=("reward", "sum"), weight=("weight", "last"), step=("step", "last")
)
steps = log.groupby("step")[["weight", "weighted"]].sum()
ended = ends.groupby("step").weight.sum().reindex(steps.index, fill_value=0)
whole = (ends.gain * ends.weight).sum()
print(whole / len(ends), whole / ends.weight.sum(), log.weighted.sum() / len(ends))
print((steps.weighted / (steps.weight + ended.cumsum() - ended)).sum())
"""


def pandas(file, expected):
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, file])
    assert abs(float(printed.split()[-1]) - expected) < 1e-9


def main():
    with tempfile.TemporaryDirectory() as name:
        clean, mixed, packed, huge = (
            Path(name) / n for n in ("a.csv", "b.csv", "c.parquet", "d.parquet")
        )
        options = {"target": "stick:17", "seed": 1}
        for file in (clean, packed):
            mcdist.record("blackjack", "random", to=file, episodes=EPISODES, **options)
        duckdb.sql(f"COPY (FROM '{packed}' ORDER BY random()) TO '{mixed}'")
        header("Log", "Seconds", "Peak MB", "pandas, seconds", "Ratio")
        for title, file in (("CSV", clean), ("CSV, shuffled", mixed), ("Parquet", packed)):
            run = min((command("ope", file) for _ in range(2)), key=lambda each: each.seconds)
            script = functools.partial(pandas, file, run.result["estimate"]["value"])
            theirs = min(seconds(script) for _ in range(2))
            ratio = f"{theirs / run.seconds:.2f}×"
            row(
                f"10M rows, {title}",
                f"{run.seconds:.1f}",
                f"{run.megabytes:,.0f}",
                f"{theirs:.1f}",
                ratio,
            )
        mcdist.record("blackjack", "random", to=huge, episodes=10 * EPISODES, **options)
        run = command("ope", huge)
        row("100M rows, Parquet", f"{run.seconds:.0f}", f"{run.megabytes:,.0f}", "", "")
