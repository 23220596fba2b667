import os
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest

import mcdist
from mcdist import limits
from mcdist.models.catalog import BUILT_IN


class Queue(mcdist.Model):
    """Tuple states, a float that is binned, an array, and several distributions."""

    rate: float = 1.5
    actions = ("slow", "fast")
    speeds = np.array([1, 3])

    def reset(self, rng):
        return 0, rng.uniform(0, 1), False

    def observe(self, state):
        return min(state[0], 5), state[1] > 0.5

    def step(self, state, action, rng):
        waiting = max(state[0] + rng.poisson(self.rate) - rng.binomial(self.speeds[action], 0.8), 0)
        mood = rng.beta(2.0, 2.0) + rng.normal(0.0, 0.1) + rng.choice((0.0, 0.1))
        return (waiting, mood, True), -waiting - rng.exponential(1.0 + action), rng.random() < 0.2


class PlainQueue(Queue):
    compiled = False


def test_compiling_changes_nothing_but_the_speed():
    fast, slow = (
        mcdist.predict(m, "random", episodes=400, round_size=100, seed=1)
        for m in (Queue, PlainQueue)
    )
    assert fast.estimate.value == pytest.approx(slow.estimate.value, rel=1e-12)
    assert list(fast.states) == list(slow.states)
    assert len(fast.states) == 12


@pytest.mark.parametrize("model", [Queue, PlainQueue])
def test_without_start_at_control_explores_by_epsilon(model):
    result = mcdist.control(model, episodes=4000, seed=1)
    assert result.method == "epsilon-greedy"
    assert result.policy[5, 1] == "fast"


MODEL = """
    import mcdist
    import helper

    BONUS = 1.0

    class Game(mcdist.Model):
        actions = 1

        def reset(self, rng):
            return 0

        def step(self, state, action, rng):
            return state, 100 + helper.prize() + BONUS, True
"""
HELPER = "SCALE = 10\n\ndef prize():\n    return 1 * SCALE\n"


def test_every_edit_shows_and_nothing_is_compiled_twice(write, command, monkeypatch, tmp_path):
    monkeypatch.setenv("MCDIST_CACHE", str(tmp_path / "cache"))  # other tests add to the shared one

    def kernels():
        files = Path(os.environ["MCDIST_CACHE"]).iterdir()
        return {file.name: file.stat().st_mtime_ns for file in files}

    def values():
        there = command.json("predict", "game.py:Game", "--episodes", 5)["estimate"]["value"]
        return there, mcdist.predict("game.py:Game", episodes=5).estimate.value

    files = {write("game.py", MODEL): MODEL, write("helper.py", HELPER): HELPER}
    assert values() == (111, 111)
    compiled = kernels()
    assert values() == (111, 111)
    assert kernels() == compiled
    for name, old, new, value in [
        ("game.py", "100", "200", 211),
        ("game.py", "BONUS = 1.0", "BONUS = 2.0", 212),
        ("helper.py", "1 * SCALE", "2 * SCALE", 222),
        ("helper.py", "SCALE = 10", "SCALE = 20", 242),
    ]:
        files[name] = files[name].replace(old, new)
        write(name, files[name])
        assert values() == (value, value)


def test_first_runs_can_race_and_can_do_without_a_cache(command, tmp_path):
    words = [command.path, "pi", "--samples", "1e5", "--seed", "1"]
    places = [tmp_path / "cache"] * 3 + [Path("/proc/nowhere")]
    runs = [
        subprocess.Popen(words, stdout=subprocess.PIPE, env=os.environ | {"MCDIST_CACHE": str(p)})
        for p in places
    ]
    assert len({run.communicate()[0].partition(b"\nrun")[0] for run in runs}) == 1
    assert [run.returncode for run in runs] == [0] * 4


def faulty(step, **more):
    members = {"actions": 2, "reset": lambda self, rng: 0, "step": step, **more}
    return type("Faulty", (mcdist.Model,), members)


def _formats(self, state, action, rng):
    name = sorted({"a": 1, 2: "b"}, key=str)
    return state, len(name), True


def _divides(self, state, action, rng):
    return state + 1, 1 / (3 - state), False


def _overruns(self, state, action, rng):
    return state + 1, self.pay[state], False


def test_what_numba_cannot_compile_is_shown_with_the_way_out():
    with pytest.raises(mcdist.InputError, match=r"(?s)line \d+\n +name = sorted.*compiled = False"):
        mcdist.predict(faulty(_formats), "random")
    assert (
        mcdist.predict(faulty(_formats, compiled=False), "random", episodes=5).estimate.value == 2
    )


@pytest.mark.parametrize(("step", "error"), [(_divides, "ZeroDivision"), (_overruns, "IndexError")])
def test_an_exception_shows_the_users_line_and_the_seed(step, error):
    pattern = rf'(?s)seed 7.*test_simulators.py", line \d+, in {step.__name__}.*{error}'
    with pytest.raises(mcdist.RunError, match=pattern):
        mcdist.predict(faulty(step, pay=np.ones(3)), "random", seed=7)


def test_too_many_states_stop_the_run_with_advice(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STATES", 5000)
    model = faulty(lambda self, s, a, rng: (rng.integers(10**12), 0.0, rng.random() < 0.1))
    with pytest.raises(mcdist.InputError, match=r"limit is 5,000 states.*coarser"):
        mcdist.predict(model, "random", episodes=1e9)


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_passes_the_check(name):
    assert mcdist.check(name).problems == []


def _appends(self, state, action, rng):
    state.append(action)
    return state, 0.0, True


def _counts(self, state, action, rng):
    self.calls += 1
    return state, 0.0, True


def _ends(self, state, action, rng):
    return state, 0.0, True


@pytest.mark.parametrize(
    ("step", "more", "advice"),
    [
        (lambda self, s, a, rng: (s, random.random(), True), {}, "Draw every random number from"),
        (_appends, {"reset": lambda *_: [], "observe": lambda _, s: len(s)}, "change a copy"),
        (_counts, {"__post_init__": lambda self: setattr(self, "calls", 0)}, "self.calls"),
        (_ends, {"legal": lambda *_: False}, "no legal action"),
        (lambda self, s, a, rng: (s, [1.0][a], True), {}, "rule it out in legal"),
        (lambda self, s, a, rng: (s, np.inf, True), {}, "not finite"),
        (lambda self, s, a, rng: (s, 0.0), {}, "whether it ended"),
        (lambda self, s, a, rng: (s + 1, 0.0, s > 2), {"all_observations": lambda _: [0]}, "range"),
        (lambda self, s, a, rng: (s, 0.0, False), {}, "--gamma below 1"),
        (
            _ends,
            {"reset_chances": lambda _: [(1, 0)], "step_chances": lambda *_: [(1, 0, 5.0, True)]},
            "Make them agree",
        ),
    ],
)
def test_the_check_says_how_to_mend_each_fault(step, more, advice):
    assert advice in " ".join(mcdist.check(faulty(step, compiled=False, **more)).problems)


def test_slips_that_would_pass_unseen():
    class ByName(mcdist.Model):
        actions, compiled = ("stay", "go"), False

        def reset(self, rng):
            return 0

        def step(self, state, action, rng):
            return state + 1, float(action == "go"), state >= 4

    class Swapped(ByName):
        def step(self, state, action, rng):
            return state + 1, state >= 4, float(action)

    assert "not its name" in mcdist.check(ByName).problems[0]
    with pytest.raises(mcdist.InputError, match="in that order"):
        mcdist.predict(Swapped, "random")
