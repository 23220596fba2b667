import os
import random
import re
import signal
import subprocess
import textwrap

import numpy as np
import pytest

import mcdist
from mcdist_cluster import AutoExecutor, RayExecutor

JOBS = [
    lambda **k: mcdist.predict("blackjack", "stick:20", episodes=3e6, **k),
    lambda **k: mcdist.predict("maze", "random", behavior="random", half_width=2, **k),
    lambda **k: mcdist.predict("gym:Blackjack-v1", "random", episodes=2e4, **k),
    lambda **k: mcdist.control("gym:Taxi-v4", gamma=0.99, episodes=1e5, **k),
    lambda **k: mcdist.control("blackjack", method="off-policy", episodes=1e5, **k),
    lambda **k: mcdist.pi(samples=1e8, **k),
    lambda **k: mcdist.search("connect-four", "44", simulations=5e4, trees=5, **k),
    lambda **k: mcdist.search("tic-tac-toe", positions=["1", "15"], trees=4, **k),
    lambda **k: mcdist.match("connect-four", "mcts", "openspiel", games=6, simulations=99, **k),
]


def outside_run(result):
    return result.to_json() | {"run": None}


@pytest.fixture(scope="module")
def in_process():
    return [outside_run(job(seed=3)) for job in JOBS]


@pytest.mark.parametrize("workers", [1, 2, 3])
def test_one_seed_gives_one_result(in_process, workers):
    with RayExecutor(workers) as executor:
        for executor.ship in ("trajectories", "summaries"):
            results = [job(seed=3, executor=executor) for job in JOBS]
            assert list(map(outside_run, results)) == in_process
            assert results[0].run.workers == workers
            assert (results[0].run.trajectory_batches > 0) == (executor.ship == "trajectories")


def test_an_experiments_runs_spread_over_the_workers(examples):
    file = examples / "experiments/figure_5_1.toml"
    with RayExecutor(2) as executor:
        assert outside_run(mcdist.run(file, executor=executor)) == outside_run(mcdist.run(file))


def test_a_model_from_a_notebook_reaches_the_workers():
    cell = """
        import mcdist
        PRIZE = 3.0
        class Coin(mcdist.Model):
            actions = 1
            def reset(self, rng): return 0
            def step(self, state, action, rng): return 0, PRIZE * rng.integers(2), True
    """
    notebook = {"__name__": "__main__"}
    exec(textwrap.dedent(cell), notebook)
    with RayExecutor(1) as executor:
        there = mcdist.predict(notebook["Coin"], episodes=1000, seed=1, executor=executor)
    assert outside_run(there) == outside_run(
        mcdist.predict(notebook["Coin"], episodes=1000, seed=1)
    )


def test_an_exception_on_a_worker_is_shown_once(write, command):
    model = """
        import mcdist

        class Rare(mcdist.Model):
            actions = 1

            def reset(self, rng):
                return 0

            def step(self, state, action, rng):
                if rng.random() < 1e-5:
                    raise ValueError("the till is empty")
                return 0, 1.0, True
    """
    words = "predict", write("rare.py", model) + ":Rare", "--episodes", "1e8", "--seed", 5
    there, here = (command(*words, "--workers", n, status=1).stderr for n in (2, 0))
    assert there == here
    assert there.count("ValueError: the till is empty") == 1
    assert 'rare.py", line 11' in there
    assert "seed 5" in there


def test_a_batch_that_kills_every_worker_ends_the_run(write, command, strays):
    model = """
        import os, mcdist

        class Fatal(mcdist.Model):
            actions, compiled = 1, False
            def reset(self, rng): return 0
            def step(self, state, action, rng):
                if rng.random() < 1e-4:
                    os._exit(1)
                return 0, 1.0, True
    """
    words = "predict", write("fatal.py", model) + ":Fatal", "--seed", 1, "--workers", 2
    assert "has killed all 5 workers" in command(*words, status=1).stderr
    assert strays(patience=10) == []


@pytest.mark.parametrize(("workers", "sign", "status"), [(0, "SIGINT", 130), (2, "SIGTERM", 143)])
def test_a_signal_saves_the_run(command, strays, workers, sign, status):
    words = f"predict blackjack --policy stick:20 --episodes 1e12 --workers {workers}".split()
    settings = {"env": os.environ | {"MCDIST_PROGRESS": "0"}, "stderr": subprocess.PIPE}
    with subprocess.Popen([command.path, *words], text=True, **settings) as driver:
        next(line for line in driver.stderr if re.search(r"\d,\d{3},\d{3} episodes", line))
        driver.send_signal(getattr(signal, sign))
        said = driver.stderr.read()
    assert (driver.returncode, strays(patience=10)) == (status, [])
    assert re.search(r"Interrupted\. Predicting: .* estimate -0\.3", said)
    folder = re.search(r"To go on: mcdist resume (\S+)", said)[1]
    done = command.json("show", folder)["unfinished"]["done"]
    assert "unfinished" in command("show", folder).stdout
    assert command.json("resume", folder, "--episodes", done + 1)["episodes"] == done + 1


def test_auto_moves_a_job_to_ray_only_if_it_is_long_and_changes_no_result(write):
    model = """
        import time
        import mcdist

        class Dozing(mcdist.Model):
            nap: float = 0.0
            actions, compiled = 1, False

            def reset(self, rng):
                return 0

            def step(self, state, action, rng):
                if self.nap:
                    time.sleep(self.nap)
                return 0, rng.random(), True
    """
    name = write("dozing.py", model) + ":Dozing"
    with AutoExecutor(4) as auto:
        quick, slow = (
            mcdist.predict(name, params={"nap": nap}, episodes=3000, seed=1, executor=auto)
            for nap in (0.0, 0.005)
        )
    assert (quick.run.workers, slow.run.workers) == (0, 4)
    assert slow.estimate == quick.estimate


def test_workers_do_not_repeat_the_draws_of_a_generator_that_the_model_brought():
    """Copies of it would all give the same samples, and the interval would be too narrow."""

    class Headstrong(mcdist.Model):
        source: object = None
        actions, compiled = 1, False

        def reset(self, rng):
            return int(self.source.random() * 2**52)

        def step(self, state, action, rng):
            return state, 1.0, True

    with RayExecutor(2) as executor:
        for source in (np.random.default_rng(0), np.random.RandomState(0), random.Random(0)):
            result = mcdist.predict(Headstrong(source), episodes=20_000, executor=executor)
            assert len(result.states) == 20_000
            assert "no run can be repeated" in result.warnings[0]
