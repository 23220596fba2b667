import contextlib
import itertools
import json
import os
import resource
import shutil
import signal
from pathlib import Path

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xxhash import xxh3_64_digest

import mcdist
from mcdist.engine import wire
from mcdist.engine.learner import Learner
from mcdist.engine.worker import Worker
from mcdist.errors import DamageError, Interrupted
from mcdist.files import saving

SAVED = Path(__file__).parent / "saved"
CALLS = {
    "predict": ("predict", "blackjack", "stick:20", {"episodes": 2e4}),
    "precise": ("predict", "weather", None, {"half_width": 0.05}),
    "weighted": ("predict", "student", "optimal", {"behavior": "random", "episodes": 2e4}),
    "versus": ("predict", "student", "optimal", {"versus": "random", "episodes": 2e4}),
    "td": ("predict", "student", "random", {"method": "td0", "episodes": 2e4}),
    "alpha": ("predict", "student", "random", {"alpha": 0.1, "episodes": 200, "round_size": 9}),
    "control": ("control", "student", None, {"episodes": 60, "half_width": 3}),
    "off-policy": (
        "control",
        "student",
        None,
        {"method": "off-policy", "episodes": 60, "half_width": 3},
    ),
    "search": ("search", "connect-four", "44", {"simulations": 5000, "trees": 12}),
    "match": ("match", "tic-tac-toe", "uct", {"games": 12, "simulations": 9}),
    "pi": ("pi", None, None, {"samples": 1e6}),
}


def call(name, **more):
    command, *positional, options = CALLS[name]
    return getattr(mcdist, command)(*filter(None, positional), **options | {"seed": 1} | more)


def outside_run(result):
    return result.to_json() | {"run": None}


class Impatient(mcdist.Executor):
    """Is interrupted after so many batches in all."""

    def __init__(self, batches):
        super().__init__()
        self.left = batches

    def advance(self, job, books):
        learner, worker = Learner(job, books), Worker(job, "summaries")
        while not books.closed:
            if not self.left:
                raise KeyboardInterrupt
            self.left -= 1
            learner.accept(worker.report(*learner.assign(1, 1)))


@pytest.mark.parametrize("name", CALLS)
def test_a_run_resumed_again_and_again_equals_an_undisturbed_one(name):
    with pytest.raises(Interrupted):
        call(name, executor=Impatient(2), out="run")
    assert mcdist.show("run").unfinished["done"] > 0
    for batches in itertools.count(2):
        with contextlib.suppress(Interrupted):
            resumed = mcdist.resume("run", executor=Impatient(batches))
            break
    assert batches > 2
    assert outside_run(resumed) == outside_run(call(name)) == outside_run(mcdist.show("run"))
    assert outside_run(mcdist.resume("run", executor=Impatient(0))) == outside_run(resumed)


@pytest.mark.parametrize(
    "folder", sorted(SAVED.glob("*/*")), ids=lambda f: f"{f.parent.name}-{f.name}"
)
def test_runs_of_every_released_format_open_and_resume(folder):
    shutil.copytree(folder, "run")
    before = mcdist.show("run").unfinished
    redone = Impatient(10**9)
    resumed = mcdist.resume("run", executor=redone)
    afresh = Impatient(10**9)
    call(folder.name, executor=afresh)
    assert before is None or redone.left > afresh.left
    assert mcdist.show("run").to_json() == resumed.to_json()


def test_a_budget_can_be_extended(near):
    first = mcdist.predict("blackjack", "stick:20", episodes=1000, seed=1, out="run")
    more = mcdist.resume("run", half_width=0.005)
    assert more.estimate.half_width <= 0.005
    assert more.curve[: len(first.curve)] == first.curve
    near(more.estimate, more.exact)

    poor = mcdist.control("blackjack", episodes=1000, seed=1, out="learning")
    good = mcdist.resume("learning", episodes=3e6)
    assert (good.episodes, good.curve[: len(poor.curve)]) == (3e6, poor.curve)
    assert poor.exact < good.optimal - 0.05 < good.optimal - 0.002 < good.exact
    near(good.estimate, good.exact)
    assert mcdist.resume("learning").episodes == 3e6


@pytest.mark.parametrize("edited", ["coin.py", "odds.py", "prize.txt"])
def test_resume_refuses_a_changed_model_and_show_runs_none_of_it(write, edited):
    model = """
        import pathlib, mcdist, odds
        PRIZE = float(pathlib.Path("prize.txt").read_text())
        class Coin(mcdist.Model):
            actions, compiled = 1, False
            def reset(self, rng): return 0
            def step(self, state, action, rng): return 0, PRIZE * (rng.random() < odds.P), True
    """
    write("coin.py", model), write("odds.py", "P = 0.5"), write("prize.txt", "3")
    first = mcdist.predict("coin.py:Coin", episodes=100, out="run")
    Path("elsewhere").mkdir()
    with contextlib.chdir("elsewhere"):
        assert mcdist.resume("../run").estimate == first.estimate
    write(edited, "raise SystemExit")
    with pytest.raises(mcdist.InputError, match=f"{edited} has changed"):
        mcdist.resume("run", episodes=200)
    assert mcdist.show("run").estimate == first.estimate


def test_a_run_of_python_objects_needs_them_again():
    def table(prize):
        return mcdist.Table.from_rows([("s", "go", "end", 0.5, prize), ("s", "go", "end", 0.5, 0)])

    mcdist.predict(table(1), episodes=100, out="run")
    with pytest.raises(mcdist.InputError, match="model was a Python object"):
        mcdist.resume("run")
    with pytest.raises(mcdist.InputError, match="model has changed"):
        mcdist.resume("run", model=table(2))
    assert mcdist.resume("run", model=table(1), episodes=200).episodes == 200


def test_two_processes_cannot_write_one_folder(command):
    call("pi", out="run")
    with saving.held(Path("run"), must_be_empty=False):
        assert "Another mcdist is writing run" in command("resume", "run", status=2).stderr


def test_a_run_that_fails_at_once_leaves_its_folder_free():
    with pytest.raises(mcdist.InputError):
        mcdist.predict("blackjack", "stick:x", out="run")
    assert not Path("run").exists()


def test_a_full_disk_keeps_the_last_checkpoint_and_the_result():
    with pytest.raises(Interrupted):
        call("predict", executor=Impatient(2), out="run")
    before = {file: file.read_bytes() for file in Path("run").glob("checkpoint*")}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        result = mcdist.resume("run")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.episodes, result.run.folder) == (2e4, None)
    assert "Cannot save" in result.warnings[0]
    assert {file: file.read_bytes() for file in Path("run").glob("*checkpoint*")} == before
    assert mcdist.resume("run").estimate == result.estimate


def test_ctrl_c_waits_for_a_merge(monkeypatch):
    merge = Learner._merge

    def rude(learner, batch, report):
        if batch.number == 3:
            os.kill(os.getpid(), signal.SIGINT)
        merge(learner, batch, report)

    with monkeypatch.context() as patch, pytest.raises(Interrupted):  # noqa: PT012
        patch.setattr(Learner, "_merge", rude)
        call("predict", out="run")
    assert json.loads(Path("run/progress.json").read_text())["unfinished"]["done"] == 8
    assert outside_run(mcdist.resume("run")) == outside_run(call("predict"))


PACKET = wire.pack(
    {"batch": 7, "summary": {"keys": np.arange(40), "rewards": np.linspace(0, 1, 9)}}
)


def damaged(content):
    edits = st.tuples(st.integers(0, len(content)), st.integers(0, 9), st.binary(max_size=9))
    return edits.map(lambda e: content[: e[0]] + e[2] + content[e[0] + e[1] :]).filter(
        content.__ne__
    )


@given(damaged(PACKET) | st.binary())
def test_a_damaged_message_is_refused(packet):
    with pytest.raises(DamageError):
        wire.unpack(packet)


@given(damaged(PACKET[:-10]))
def test_nonsense_with_a_right_checksum_raises_no_other_error(body):
    with contextlib.suppress(DamageError):
        assert isinstance(wire.unpack(body + msgpack.packb(xxh3_64_digest(body))), dict)


def test_a_damaged_or_foreign_checkpoint_is_refused():
    call("predict", out="run"), call("pi", out="other")
    file = Path("run/checkpoint.msgpack")

    @given(damaged(file.read_bytes()) | st.just(Path("other/checkpoint.msgpack").read_bytes()))
    def refuses(content):
        file.write_bytes(content)
        with pytest.raises(mcdist.InputError, match=r"checkpoint\.msgpack in run cannot be used"):
            mcdist.resume("run")

    refuses()
