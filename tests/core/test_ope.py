import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcdist
from mcdist.logs import spool

COLUMNS = ["episode", "step", "state", "action", "reward", "behavior_prob", "target_prob"]
FOUR = ("ordinary", "weighted", "per_decision", "weighted_per_decision")
UNEQUAL = [
    ("x", 0, "s", "a", 0, 0.5, 0.1),
    ("y", 0, "s", "b", 0, 0.5, 0.9),
    ("y", 1, "t", "a", 1, 1, 1),
]
CLEAN = pd.DataFrame(UNEQUAL, columns=COLUMNS).to_csv(index=False)


def values(result, names=FOUR):
    return [result.estimates[name].value for name in names]


def ope(rows, **options):
    return mcdist.ope(pd.DataFrame(rows, columns=COLUMNS), **options)


def test_worked_cases():
    one = ope([(0, 0, "s0", "a0", 0, 0.5, 1), (0, 1, "s1", "a1", 4, 0.25, 1)])
    assert values(one) == pytest.approx([32, 4, 32, 4])
    assert values(ope(UNEQUAL)) == pytest.approx([0.9] * 4)
    assert (one.verdict["trusted"], one.estimate.low) == (False, None)


STEP = st.tuples(st.integers(-3, 3), st.sampled_from([0.2, 0.5, 1]), st.sampled_from([0, 0.3, 1]))


@given(st.lists(st.lists(STEP, min_size=1, max_size=4), min_size=1), st.randoms())
def test_the_estimators_match_their_formulas_in_any_order_of_rows(episodes, dice):
    rows = [
        (e, t, "s", "a", *step) for e, steps in enumerate(episodes) for t, step in enumerate(steps)
    ]
    dice.shuffle(rows)
    reward, b, pi = np.array([steps + [(0, 1, 1)] * (4 - len(steps)) for steps in episodes]).T
    reward, weight = reward * 0.9 ** np.arange(4)[:, None], np.cumprod(pi / b, axis=0)
    with np.errstate(all="ignore"):
        whole = weight[-1] * reward.sum(axis=0)
        by_step = np.nansum((weight * reward).sum(axis=1) / weight.sum(axis=1))
        expected = (
            whole.mean(),
            whole.sum() / weight[-1].sum(),
            (weight * reward).sum(0).mean(),
            by_step,
        )
    assert values(ope(rows, gamma=0.9)) == pytest.approx(expected, nan_ok=True, abs=1e-9)


def test_the_logging_policy_itself_gets_the_plain_mean():
    mcdist.record("student", "random", to="log.csv", episodes=2000, seed=0)
    result = mcdist.ope("log.csv", "random")
    mean = pd.read_csv("log.csv").groupby("episode").reward.sum().mean()
    assert values(result) == pytest.approx([mean] * 4)
    assert result.estimate.stderr == pytest.approx(result.logged.stderr)
    assert (result.lift.value, result.ess) == pytest.approx((0, 2000), abs=1e-9)


def test_thousands_of_ratios_neither_overflow_nor_vanish():
    for b, pi in ((0.1, 0.9), (0.9, 0.1)):
        rows = [(e, t, "s", "a", e * (t == 2999), b, pi) for e in (1, 3) for t in range(3000)]
        assert values(ope(rows), FOUR[1::2]) == pytest.approx([2, 2])


def test_intervals_cover_the_truth():
    truth = mcdist.record("blackjack", "random", target="stick:17", to="l.pq", episodes=6e5, seed=0)
    log = pd.read_parquet("l.pq")
    results = [mcdist.ope(part) for _, part in log.groupby(log.episode // 3000)]
    lift = truth.exact - mcdist.solve("blackjack", "random").exact
    assert all(result.verdict["trusted"] for result in results)
    assert np.mean([result.lift.covers(lift) for result in results]) > 0.9
    for name in (*FOUR, "doubly_robust"):
        assert 0.9 < np.mean([each.estimates[name].covers(truth.exact) for each in results]) < 0.99


def test_every_way_to_give_a_log_and_a_target(write, monkeypatch, near):
    truth = mcdist.record("blackjack", "random", target="optimal", to="l.csv", seed=0).exact
    expected, policy = mcdist.ope("l.csv"), mcdist.solve("blackjack")
    near(expected.estimates["doubly_robust"], truth)
    assert expected.estimates["doubly_robust"].stderr < expected.estimates["ordinary"].stderr
    log = pd.read_csv("l.csv").sample(frac=1, random_state=0)
    for number in range(3):
        log[number::3].to_csv(f"part{number}.csv", index=False)
    own = log.drop(columns="state").rename(columns={"reward": "Profit", "episode": "hand"})
    own[["total", "card", "soft"]] = log.state.str.split(",", expand=True).astype(int)
    own["soft"], own["step"] = own.soft == 1, pd.Timestamp("2020") + pd.to_timedelta(own.step, "h")
    names = {"state": "total,card,soft", "reward": "profit", "episode": "hand"}
    monkeypatch.setattr(spool, "_IN_MEMORY", 5000)
    for result in (
        mcdist.ope("part*.csv", policy.save("run")),
        mcdist.ope(log, "optimal", model="blackjack"),
        mcdist.ope(own, policy, columns=names),
        mcdist.ope(own, lambda state: policy.policy[state], columns=names),
    ):
        assert values(result, expected.estimates) == pytest.approx(
            values(expected, expected.estimates)
        )
    near(mcdist.ope(log.drop(columns="behavior_prob"), estimate_behavior=True).estimate, truth)


def test_actions_that_the_log_never_covers():
    mcdist.record("student", {"fresh": "study", "tired": "rest", "exhausted": "rest"}, to="l.csv")
    for target in ("random", mcdist.solve("student")):
        verdict = mcdist.ope("l.csv", target).verdict
        assert not verdict["trusted"]
        assert "never covers, in the states" in verdict["reasons"][0]


def test_a_bandit_with_states_that_never_repeat(near):
    rng = np.random.default_rng(0)
    state, action = rng.random(50_000), rng.integers(2, size=50_000)
    log = pd.DataFrame(
        {"state": state, "action": action, "reward": state * action, "propensity": 0.5}
    )
    for target, truth in (("random", 0.25), (lambda state: state > 0.5, 0.375)):
        result = mcdist.ope(log, target)
        near(result.estimate, truth)
        assert "doubly_robust" not in result.estimates


def test_true_and_false_are_rewards(write):
    log = write("log.csv", "reward,propensity,target_prob\nTrue,0.5,0.9\nFALSE,0.5,0.1\n")
    assert (
        values(mcdist.ope(log)) == values(mcdist.ope(pd.read_csv(log))) == pytest.approx([0.9] * 4)
    )


@pytest.mark.parametrize(
    ("target", "complaint"),
    [(lambda _: random.choice("ab"), "different answers"), (lambda _: [0, 1], "have no order")],
)
def test_a_target_that_cannot_mean_what_it_says(target, complaint):
    random.seed(0)
    with pytest.raises(mcdist.InputError, match=complaint):
        ope(UNEQUAL, target=target)


def test_heavy_episodes_that_are_too_rare_to_be_seen():
    """The textbook's case of infinite variance, in which small samples look well behaved."""
    model = mcdist.Table.from_rows(
        [("s", "left", "s", 0.9, 0), ("s", "left", "end", 0.1, 1), ("s", "right", "end", 1, 0)]
    )
    for seed in range(10):
        target = {"s": {"left": 0.8, "right": 0.2}}
        result = mcdist.predict(model, target, behavior="random", episodes=1e4, seed=seed)
        assert result.estimate.low is None


def test_one_heavy_episode_is_not_trusted():
    rows = [(e, 0, "s", "a", e % 2, 0.5 if e else 1e-4, 0.5) for e in range(9999)]
    assert "one episode has the weight 5,000" in ope(rows).verdict["reasons"][-1]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        "\ufeffMy log\n\n" + CLEAN.title().replace("\n", "\r\n,,,,,,\r\n"),
        CLEAN.replace("y,1", " y ,1").replace("0.5", "50%"),
        CLEAN.replace(",t,", ',"two\nlines",'),
    ],
)
def test_a_log_as_spreadsheets_save_it(text):
    Path("log.csv").write_text(text, encoding="utf-8", newline="")
    assert values(mcdist.ope("log.csv")) == pytest.approx([0.9] * 4)


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("0.5,0.9", "0,0.9", "row 3: the behavior_prob 0 says"),
        ("0.5,0.9", "1.5,0.9", "row 3: the behavior_prob 1.5 is above 1"),
        ("0.5,0.9", "-0.69,0.9", "row 3: .* logarithm"),
        ("0.5,0.9", "0.5,2", "row 3: the target_prob 2"),
        ("a,1,", "a,,", "row 4: the reward is missing"),
        ("a,1,", "a,NaN,", "row 4: the reward 'NaN' is not a finite number"),
        ("y,1", "y,0", "row 4: its episode already has this step, in log.csv, row 3"),
        ("y,1", ",1", "row 4: the episode is empty"),
        (",t,", ",,", "row 4: the state is empty"),
        ("1.0,1.0", "1,0,1", "row 4 has more cells"),
        ("behavior_prob", "p", "no column 'behavior_prob'.*--estimate-behavior"),
        ("target_prob", "p", "no column 'target_prob'.*--target"),
        ("episode", "user", "no column 'episode'.*--column episode=NAME"),
        ("reward", "pay", "no column 'reward'.*--column"),
    ],
)
def test_a_bad_log_is_refused_by_its_row(write, right, wrong, complaint):
    with pytest.raises(mcdist.InputError, match=complaint):
        mcdist.ope(write("log.csv", CLEAN.replace(right, wrong)))


@pytest.mark.parametrize("lost", [30, 31])
def test_a_lost_row_is_found(lost):
    rows = [(e, t, "s", "a", 1, 1, 1) for e in range(30) for t in range(3)]
    with pytest.raises(
        mcdist.InputError, match=f"row {lost + 1}: its episode lacks the step before"
    ):
        ope(rows[:lost] + rows[lost + 1 :])


def test_no_log_is_written_over(write):
    with pytest.raises(mcdist.InputError, match="exists"):
        mcdist.record("student", "random", to=write("log.csv", "mine"))
    assert Path("log.csv").read_text() == "mine"
