"""Two Ray workers against one core, once Ray is up"""

import multiprocessing
from functools import partial

import mcdist
from benchmarks.speed import blackjack
from benchmarks.timing import EXAMPLES, compare, header, rates, row, seconds
from mcdist_cluster import RayExecutor


def prediction(executor):
    return blackjack(episodes=2e8, executor=executor)


def control(executor, episodes=None):
    return mcdist.control("blackjack", episodes=episodes, seed=1, executor=executor).steps


def stepped(executor):
    model = f"{EXAMPLES}/corridor.py:Corridor"
    return mcdist.predict(model, "random", episodes=4e5, seed=1, executor=executor).steps


def main():
    header("Work a second", "Two workers", "Against", "Its rate", "Ratio")
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        halves = [("blackjack", "stick:20", 1e8)] * 2
        two, one = rates(
            lambda: sum(pool.starmap(blackjack, halves)), lambda: prediction(None), turns=3
        )
    compare("The machine's limit: two processes without Ray", two, "one core", one)
    for name, work, ship in [
        ("Blackjack prediction, episodes", prediction, "auto"),
        ("The same with `--ship trajectories`", prediction, "trajectories"),
        ("Blackjack control, steps", control, "auto"),
        ("The same with 10⁹ episodes", partial(control, episodes=1e9), "auto"),
        ("A stepped Gymnasium environment, steps", stepped, "auto"),
    ]:
        with RayExecutor(2, ship=ship) as ray:
            two, one = rates(lambda: work(ray), lambda: work(None), turns=3)  # noqa: B023
        compare(name, two, "one core", one)

    print()
    header("Cost", "")
    with RayExecutor(2, ship="trajectories") as ray:
        row("Starting Ray", f"{seconds(lambda: blackjack(episodes=1, executor=ray)):.1f} s")
        run = mcdist.predict("blackjack", "stick:20", episodes=1e7, executor=ray).run
        row("Stopping Ray", f"{seconds(ray.close):.1f} s")
    row("A Blackjack episode on the wire", f"{run.bytes_sent / 1e7:.1f} bytes")
