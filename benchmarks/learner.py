"""How many workers one learner and one driver can keep up with, and what checkpoints cost"""

import tempfile
import time

import numpy as np
import psutil
import ray

import mcdist
from benchmarks.speed import blackjack
from benchmarks.timing import header, row
from mcdist.engine.journal import Pace
from mcdist.engine.worker import Worker
from mcdist_cluster import RayExecutor

WORKERS = 256


class Recording:
    """A job whose workers replay real summaries in place of playing, and so stand for many."""

    def __init__(self, job):
        self._job, ledger, worker = job, job.ledger(), Worker(job, "summaries")
        batch, began = ledger.batch(ledger.planned() // 2), time.process_time()
        self._summaries = [worker.report(batch._replace(number=n))["summary"] for n in range(8)]
        self.seconds_each = (time.process_time() - began) / len(self._summaries) / batch.size

    def ledger(self):
        return self._job.ledger()

    def simulate(self, batch):
        return self._summaries[batch.number % len(self._summaries)]


class Metered(RayExecutor):
    """Adds up the CPU seconds of the learner, the workers and the driver."""

    replaying, cpu = False, np.zeros(3)

    def advance(self, job, books):
        job = self.recording = Recording(job) if self.replaying else job
        before = self._cpu()
        super().advance(job, books)
        self.cpu = self.cpu + self._cpu() - before

    def _cpu(self):
        spent = [(p.cmdline(), sum(p.cpu_times()[:2])) for p in psutil.Process().children(True)]
        actors = [
            sum(t for line, t in spent if n in "".join(line)) for n in ("Learner", "WorkerAc")
        ]
        return np.array([*actors, time.process_time()])


def watching(workers):
    """The share of a core that the driver's looks at so many running calls take."""
    sleeper = ray.remote(num_cpus=0)(
        type("Sleeper", (), {"sleep": lambda _: time.sleep(60)})
    ).remote()
    calls = [sleeper.sleep.remote() for _ in range(workers)]
    time.sleep(2)
    began = time.process_time()
    for _ in range(100):
        ray.wait(calls, num_returns=workers, timeout=0)
    return (time.process_time() - began) / 100 * 5


def checkpoints(work):
    spent, original = [], Pace.checkpointing

    class Timed:
        def __init__(self, pace):
            self._inner = original(pace)

        def __enter__(self):
            spent.append(-time.perf_counter())
            self._inner.__enter__()

        def __exit__(self, *error):
            self._inner.__exit__(*error)
            spent[-1] += time.perf_counter()

    Pace.checkpointing = lambda pace: Timed(pace)
    with tempfile.TemporaryDirectory() as folder:
        seconds = work(out=folder).run.sampling_seconds
    Pace.checkpointing = original
    return len(spent), f"{sum(spent) / seconds:.2%}"


def main():
    header("Blackjack", "Learner's CPU for a worker's second", "Workers that fill a core")
    with Metered(2) as executor:
        blackjack(episodes=1e6, executor=executor)
        executor.replaying, executor.cpu = True, np.zeros(3)
        run = mcdist.predict("blackjack", "stick:20", episodes=1e11, executor=executor).run
        share = executor.cpu[0] / (1e11 * executor.recording.seconds_each)
        row("Prediction, replayed", f"{share * 1000:.2f} ms", f"{1 / share:,.0f}")
        driver = executor.cpu[2] / run.sampling_seconds

        executor.replaying, executor.cpu = False, np.zeros(3)
        mcdist.control("blackjack", episodes=1e9, executor=executor)
        share = executor.cpu[0] / executor.cpu[1]
        row("Control, 1e9 episodes", f"{share * 1000:.0f} ms", f"{1 / share:,.0f}")
        print(
            f"\nThe driver takes {driver + watching(WORKERS):.1%} of a core at {WORKERS} workers.\n"
        )

    header("Saved run, on one core", "Checkpoints", "Share of the time")
    row(
        "Blackjack prediction",
        *checkpoints(lambda **k: mcdist.predict("blackjack", "stick:20", max_time=10, **k)),
    )
    row("Taxi control", *checkpoints(lambda **k: mcdist.control("gym:Taxi-v4", gamma=0.99, **k)))
