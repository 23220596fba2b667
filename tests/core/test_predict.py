import math

import gymnasium
import numpy as np
import pytest

import mcdist
from mcdist.commands.policies import open_policy
from mcdist.jobs.task import PREDICTING, Task
from mcdist.models.catalog import open_model


def test_blackjack_agrees_with_the_exact_values(near):
    result = mcdist.predict("blackjack", "stick:20", episodes=5e6, seed=1)
    near(result.estimate, -0.350111)
    near(result.states[13, 2, 1], -0.277204)
    near(result.actions[(20, 6, 0), "stick"], 0.703959)
    assert ((20, 6, 0), "hit") not in result.actions
    rates = {name: rate.value for name, rate in result.outcomes.items()}
    assert sum(rates.values()) == pytest.approx(1)
    assert rates["win"] - rates["loss"] == pytest.approx(result.estimate.value)
    rows = [row for row in result.states.rows() if row["exact"] is not None]
    assert len(rows) == 270  # a soft 21 is a natural or drawn, so it has no one exact value
    assert np.mean([row["low"] <= row["exact"] <= row["high"] for row in rows]) > 0.9


def test_a_start_on_21_is_drawn(near):
    result = mcdist.predict("blackjack", "stick:20", start=(21, 10, 1), seed=1)
    near(result.estimate, 0.888576)
    assert result.exact == pytest.approx(0.888576, abs=1e-6)
    assert list(result.states) == [(21, 10, 1)]


def one_deck_value(total, shown, gone):
    """Of sticking, by enumerating the dealer's draws without replacement."""

    def dealer(pips, ace, left):
        best = pips + 10 * (ace and pips <= 11)
        if best >= 17:
            return 1 if best > 21 else np.sign(total - best)
        return sum(
            count
            / sum(left)
            * dealer(
                pips + card, ace or card == 1, [n - (c == card) for c, n in enumerate(left, 1)]
            )
            for card, count in enumerate(left, 1)
            if count
        )

    left = [(16 if card == 10 else 4) - [shown, *gone].count(card) for card in range(1, 11)]
    return dealer(shown, shown == 1, left)


def test_one_deck_is_dealt_without_replacement(near):
    options = {"params": {"decks": 1}, "episodes": 1e7, "seed": 1}
    exact = one_deck_value(4, 6, [2, 2])
    assert abs(exact - mcdist.solve("blackjack", "stick:4", start="4,6,0").exact) > 0.02
    near(mcdist.predict("blackjack", "stick:4", **options).states[4, 6, 0], exact)
    started = mcdist.predict("blackjack", "stick:4", start="4,6,0", **options | {"episodes": 2e5})
    near(started.estimate, exact)
    assert started.exact is None


def test_a_natural_can_pay_more(near):
    result = mcdist.predict("blackjack", "stick:20", params={"natural_pays": 1.5}, seed=1)
    natural, dealer_has_none = 2 * 4 / 13**2, 1 - 2 * 4 / 13**2
    assert result.exact == pytest.approx(-0.350111 + 0.5 * natural * dealer_has_none, abs=1e-6)
    near(result.estimate, result.exact)


@pytest.mark.parametrize("method", ["first-visit", "every-visit"])
@pytest.mark.parametrize(
    "options",
    [{}, {"behavior": "random"}, {"behavior": "random", "weighting": "ordinary"}],
)
def test_v_and_q_of_a_stochastic_policy(near, method, options):
    policy = {"fresh": [0.4, 0.3, 0.3], "tired": {"rest": 0.3, "study": 0.35, "exercise": 0.35}}
    policy["exhausted"] = [0.3, 0.3, 0.4]
    exact = mcdist.solve("student", policy, gamma=0.9)
    result = mcdist.predict("student", policy, gamma=0.9, method=method, seed=2, **options)
    near(result.estimate, exact.exact)
    for found, truth in ((result.states, exact.states), (result.actions, exact.actions)):
        assert list(found) == list(truth)
        for label in truth:
            near(found[label], truth[label].value)


def test_a_chain_without_end_is_cut_without_bias_and_shows_its_frequencies(near):
    result = mcdist.predict("weather", start="rainy", seed=1)
    near(result.states["sunny"], 4.375)
    near(result.estimate, 1.25)
    assert result.truncated == result.episodes
    sunny = next(result.states.rows())
    assert sunny["stationary"] == pytest.approx(2 / 3)
    assert sunny["frequency"] == pytest.approx(2 / 3, abs=1e-3)


def test_max_steps_values_only_the_start(near):
    result = mcdist.predict("gym:FrozenLake-v1", "optimal", max_steps=100, episodes=1e5, seed=1)
    near(result.estimate, result.exact)
    assert result.exact < 0.8 < 14 / 17
    assert list(result.states) == [0]
    assert result.truncated > 0


def test_a_start_distribution(near, write):
    starts = write("starts.csv", "state,probability\nsunny,0.25\nrainy,0.75\n")
    result = mcdist.predict("weather", start=starts, episodes=2e4, seed=1)
    assert result.exact == pytest.approx(0.25 * 4.375 + 0.75 * 1.25)
    near(result.estimate, result.exact)


@pytest.mark.parametrize(
    ("model", "policy", "options", "truth"),
    [
        ("blackjack", "stick:20", {"episodes": 2000}, -0.350111),
        ("random-walk", None, {"episodes": 500, "method": "every-visit"}, 0.5),
        ("random-walk", None, {"half_width": 0.03}, 0.5),
        *(
            (
                "blackjack",
                "stick:20",
                {
                    "start": "13,2,1",
                    "behavior": "random",
                    "episodes": 10_000,
                    "weighting": weighting,
                },
                -0.277204,
            )
            for weighting in ("weighted", "ordinary")
        ),
    ],
)
def test_intervals_cover_95_percent_of_the_time(model, policy, options, truth):
    seeds = 200
    results = [mcdist.predict(model, policy, seed=seed, **options) for seed in range(seeds)]
    found = [each.states[3] if "method" in options else each.estimate for each in results]
    assert np.mean([each.covers(truth) for each in found]) >= 0.95 - 3 * math.sqrt(0.0475 / seeds)
    assert np.std([(each.value - truth) / each.stderr for each in found]) == pytest.approx(
        1, abs=0.15
    )


def test_an_unseen_rare_event_gives_no_interval_and_does_not_stop_the_run():
    def lottery(chance):
        return mcdist.Table.from_rows(
            [("a", "go", "won", chance, 1), ("a", "go", "lost", 1 - chance, 0)]
        )

    unseen = mcdist.predict(lottery(1e-12), half_width=0.1, episodes=1e5, seed=0)
    assert (unseen.estimate.stderr, unseen.episodes) == (None, 10**5)
    assert "--half-width was not reached" in unseen.warnings[0]
    assert mcdist.predict(lottery(1e-5), half_width=0.1, seed=0).estimate.covers(1e-5)


def test_max_time_stops_a_run_and_tells_its_count():
    result = mcdist.predict("student", "random", max_time=0.05, episodes=1e14, seed=0)
    assert 0 < result.episodes == result.estimate.n < 1e14


def test_weights_that_vanish_are_reported_and_withhold_every_interval():
    rows = [(s, a, s + 1, 1, a) for s in range(3000) for a in (0, 1)]
    chain = mcdist.Table.from_rows(rows, start={0: 1})
    result = mcdist.predict(chain, lambda _: [0.05, 0.95], behavior="random", episodes=200, seed=0)
    assert 1500 < result.estimate.value < 3000
    assert result.ess < 3
    assert "effective sample size" in result.warnings[0]
    assert {row["stderr"] for row in result.states.rows()} == {result.estimate.stderr} == {None}


def test_unseen_heavy_episodes_are_noticed():
    rows = [
        ("a", "rare", "end", 1, 100),
        ("a", "usual", "end", 0.5, 1),
        ("a", "usual", "end", 0.5, 0),
    ]
    model, rarely = mcdist.Table.from_rows(rows), {"a": [1e-9, 1 - 1e-9]}
    result = mcdist.predict(model, "random", behavior=rarely, episodes=1e4, seed=0)
    assert result.estimate.stderr is None
    assert "average 0.5, not 1" in result.warnings[0]


def test_common_random_numbers_narrow_a_difference(near):
    result = mcdist.predict("blackjack", "stick:17", versus="stick:16", seed=1)
    exact = [mcdist.solve("blackjack", f"stick:{n}").exact for n in (17, 16)]
    near(result.versus, exact[1])
    near(result.difference, exact[0] - exact[1])
    assert result.exact_difference == pytest.approx(exact[0] - exact[1])
    assert result.difference.stderr < 0.4 * math.hypot(result.estimate.stderr, result.versus.stderr)


def test_a_policys_own_dice_do_not_disturb_the_models():
    rows = [("a", action, after, 0.5, after == "a") for action in "xy" for after in ("a", "end")]
    result = mcdist.predict(mcdist.Table.from_rows(rows), "random", versus={"a": "x"}, seed=0)
    assert result.difference.value == 0
    # The return is geometric: 0 half of the time, and at most 4 with a chance of 31/32.
    assert [result.quantiles[level].value for level in ("0.25", "0.95")] == [0, 4]


def test_td0_reaches_the_bellman_value_without_an_interval():
    for options in ({}, {"alpha": 0.001}):
        result = mcdist.predict("random-walk", method="td0", episodes=2e5, seed=1, **options)
        values = [each.value for each in result.states.values()]
        assert values == pytest.approx(np.arange(1, 6) / 6, abs=0.02 if options else 0.004)
        assert {result.estimate.stderr, *(row["stderr"] for row in result.actions.rows())} == {None}
    weather = mcdist.predict("weather", method="td0", episodes=1e4, seed=1)
    assert weather.estimate.value == pytest.approx(weather.exact, abs=0.04)


@pytest.mark.parametrize("method", ["first-visit", "every-visit", "td0"])
def test_round_size_one_is_the_textbooks_update_after_each_episode(method):
    alpha, gamma, seed, count = 0.1, 0.9, 4, 40
    task = Task(open_model("random-walk"), gamma)
    policy, values = open_policy(None, task, None), np.zeros(5)
    for number in range(count):
        played = task.play(policy, task.rules, 1, (seed, PREDICTING, number))
        states, rewards = played.pair_keys[played.pair, 0].tolist(), played.reward.tolist()
        targets = {state: [] for state in states}
        for t, state in enumerate(states):
            if method == "td0":
                later = values[states[t + 1]] if t + 1 < len(states) else 0
                targets[state].append(rewards[t] + gamma * later)
            elif method == "every-visit" or not targets[state]:
                targets[state].append(sum(gamma**k * r for k, r in enumerate(rewards[t:])))
        for state, own in targets.items():
            for _ in own:
                values[state] += alpha * (np.mean(own) - values[state])
    result = mcdist.predict(
        "random-walk",
        method=method,
        alpha=alpha,
        round_size=1,
        gamma=gamma,
        episodes=count,
        seed=seed,
    )
    assert [each.value for each in result.states.values()] == pytest.approx(values)
    assert result.estimate == mcdist.Estimate(pytest.approx(values[2]), None, None, None, count)


@pytest.mark.parametrize(
    ("model", "policy", "options", "complaint"),
    [
        ("blackjak", "random", {}, "Did you mean 'blackjack'"),
        ("gym:Nowhere-v0", "random", {}, "Cannot load gym:Nowhere-v0"),
        ("blackjack", None, {}, "give a --policy"),
        ("blackjack", "stick:x", {}, "as in stick:20"),
        ("blackjack", "random", {"episodes": 0}, "--episodes must be a whole number from 1"),
        ("blackjack", "random", {"gamma": 1.5}, "--gamma must be from 0 to 1"),
        ("blackjack", "random", {"gamma": math.nan}, "--gamma must be from 0 to 1"),
        ("blackjack", "random", {"start": "25,2,1"}, "no state '25,2,1'"),
        ("blackjack", "random", {"start": "11,2,1", "params": {"decks": 1}}, "no state '11,2,1'"),
        ("blackjack", "random", {"params": {"deks": 1}}, "Did you mean 'decks'"),
        ("blackjack", "random", {"params": {"decks": "two"}}, "must be a number"),
        ("blackjack", "random", {"half_width": 1e-12}, "would take more than"),
        ("blackjack", "optimal", {"params": {"decks": 1}}, "no exact transition table"),
        ("blackjack", "stick:20", {"behavior": "stick:17"}, "does not cover"),
        (
            "blackjack",
            "stick:20",
            {"behavior": "stick:17", "params": {"decks": 1}},
            "does not cover",
        ),
        ("blackjack", "random", {"method": "td0", "half_width": 0.1}, "no interval"),
        ("blackjack", lambda _: [0.5, 0.6], {}, "chances that sum to 1"),
        ("gym:FrozenLake-v1", "random", {"start": 5}, "terminal"),
        ("gym:CliffWalking-v1", lambda _: 0, {}, "never ends once it is in the state '0'"),
        ("weather", None, {"gamma": 1}, "never ends"),
        ("student", {"fresh": "study"}, {}, "no row for the state 'tired'"),
        (gymnasium.make("Blackjack-v1"), "random", {"start": "13,2,1"}, "--start cannot be used"),
    ],
)
def test_bad_input_gets_its_cause(model, policy, options, complaint):
    with pytest.raises(mcdist.InputError, match=complaint):
        mcdist.predict(model, policy, **options)
