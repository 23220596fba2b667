import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import mcdist

LAKE_POLICY = [0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0]


@pytest.mark.parametrize(
    ("name", "discounted", "undiscounted", "random"),
    [
        ("FrozenLake-v1", 0.542026, 14 / 17, 0.012356),
        ("FrozenLake8x8-v1", 0.414640, 1, 0.001100),
        ("CliffWalking-v1", -12.247898, -13, -1072.236027),
        ("Taxi-v4", 6.327464, 7.93, -384.804037),
    ],
)
def test_gymnasiums_tables(name, discounted, undiscounted, random):
    model = f"gym:{name}"
    assert mcdist.solve(model, gamma=0.99).exact == pytest.approx(discounted, abs=1e-6)
    assert mcdist.solve(model).exact == pytest.approx(undiscounted, abs=1e-9)
    assert mcdist.solve(model, "random", gamma=0.99).exact == pytest.approx(random, abs=1e-6)


@pytest.mark.parametrize(
    ("natural_wins", "sticking", "optimal"),
    [(True, -0.350111, -0.043113), (False, -0.353554, -0.046556)],
)
def test_blackjack(natural_wins, sticking, optimal):
    params = {"natural_wins": natural_wins}
    assert mcdist.solve("blackjack", "stick:20", params=params).exact == pytest.approx(
        sticking, abs=1e-6
    )
    assert mcdist.solve("blackjack", params=params).exact == pytest.approx(optimal, abs=1e-6)


def test_blackjacks_states():
    states = mcdist.solve("blackjack", "stick:20").states
    expected = {
        (13, 2, 1): -0.277204,
        (21, 10, 0): 0.888576,
        (21, 10, 1): 0.888576,  # a drawn 21
        (20, 6, 0): 0.703959,
        (15, 10, 0): -0.656129,
        (12, 2, 0): -0.544867,
        (18, 7, 1): -0.391723,
    }
    assert {state: states[state].value for state in expected} == pytest.approx(expected, abs=1e-6)


def test_a_limit_on_steps_gives_another_value():
    assert mcdist.solve("gym:FrozenLake-v1", LAKE_POLICY).exact == pytest.approx(0.823529, abs=1e-6)
    limited = mcdist.solve("gym:FrozenLake-v1", LAKE_POLICY, max_steps=100)
    assert limited.exact == pytest.approx(0.740165, abs=1e-6)


def test_ties_at_gamma_one_do_not_walk_into_a_wall():
    lake = {"model": "gym:FrozenLake-v1", "params": {"is_slippery": False}}
    assert mcdist.solve(policy=mcdist.solve(**lake), max_steps=16, **lake).exact == 1


def test_the_teaching_models():
    assert mcdist.solve("weather").states["sunny"].value == pytest.approx(4.375)
    walk = mcdist.solve("random-walk").states
    assert [each.value for each in walk.values()] == pytest.approx(np.arange(1, 6) / 6)
    best = mcdist.solve("student")
    assert best.policy == {"fresh": "study", "tired": "exercise", "exhausted": "rest"}
    assert mcdist.solve("student", lambda _: "study").exact < best.exact
    assert mcdist.solve("maze", params={"slip": 0}).exact == pytest.approx(-10)


@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.9, 1.0]), st.booleans())
def test_the_optimum_is_the_best_of_all_policies(seed, gamma, minimize):
    rng = np.random.default_rng(seed)
    chances, rewards = rng.dirichlet(np.ones(4), (4, 2)), rng.normal(size=(4, 2))
    chances[3] = 0
    model = mcdist.Table.from_arrays(chances, rewards, axes="state,action,next", minimize=minimize)
    values = [
        np.linalg.solve(np.eye(3) - gamma * chances[range(3), each, :3], rewards[range(3), each])
        for each in itertools.product(range(2), repeat=3)
    ]
    best = (min if minimize else max)(each.mean() for each in values)
    assert mcdist.solve(model, gamma=gamma).exact == pytest.approx(best)


def test_at_gamma_one_a_risk_of_never_ending_is_not_taken():
    rows = [
        ("a", "gamble", "trap", 0.1, 100),
        ("a", "gamble", "end", 0.9, 100),
        ("a", "leave", "end", 1, 1),
        ("trap", "leave", "trap", 1, -1),
    ]
    result = mcdist.solve(mcdist.Table.from_rows(rows, start={"a": 1}))
    assert (result.exact, result.policy["a"]) == (1, "leave")
    assert [row["value"] for row in result.states.rows()] == [1, None]


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ([("a", "stay", "a", 1, 1), ("a", "go", "end", 1, 0)], "some loop earns more"),
        ([("a", "stay", "a", 1, -1), ("a", "go", "a", 1, -2)], "No policy is sure to end"),
    ],
)
def test_no_optimum_at_gamma_one(rows, complaint):
    with pytest.raises(mcdist.InputError, match=complaint):
        mcdist.solve(mcdist.Table.from_rows(rows))


def test_large_chains_both_well_mixed_and_thin():
    rng, size = np.random.default_rng(0), 20_000
    entries = (
        np.full(4 * size, 0.25),
        (np.arange(size).repeat(4), rng.integers(size, size=4 * size)),
    )
    mixed = mcdist.Table.from_arrays(
        [sparse.csr_array(entries, shape=(size, size))], np.ones(size), axes="action,state,next"
    )
    assert mcdist.solve(mixed, gamma=0.99).exact == pytest.approx(100, rel=1e-9)
    assert mcdist.solve("random-walk", params={"states": 9999}).exact == pytest.approx(
        0.5, rel=1e-6
    )
