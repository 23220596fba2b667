import numpy as np
import pytest

import mcdist
from mcdist.engine import wire
from mcdist.episodes.player import Episodes
from mcdist.exact.transitions import END
from mcdist.jobs.control import Control
from mcdist.jobs.ending import let_end


@pytest.mark.parametrize("method", ["exploring-starts", "epsilon-greedy", "off-policy"])
def test_each_method_solves_blackjack(near, method):
    result = mcdist.control("blackjack", method=method, episodes=1e7, seed=1)
    assert result.optimal - result.exact <= 0.001
    near(result.estimate, result.exact)
    assert result.episodes == 10**7
    assert {row["stderr"] for row in result.actions.rows()} == {None}  # the tables are biased


@pytest.mark.parametrize(
    ("name", "episodes"),
    [("FrozenLake-v1", 1e6), ("FrozenLake8x8-v1", 3e6), ("CliffWalking-v1", 3e5), ("Taxi-v4", 2e6)],
)
def test_the_default_method_finds_the_optimum(name, episodes):
    result = mcdist.control(f"gym:{name}", gamma=0.99, episodes=episodes, seed=1)
    assert result.method == "exploring-starts"
    assert result.exact == pytest.approx(result.optimal, rel=0.005)


@pytest.mark.parametrize("method", ["exploring-starts", "epsilon-greedy", "off-policy"])
@pytest.mark.parametrize("seed", range(3))
def test_ties_at_gamma_one_do_not_walk_into_a_wall(method, seed):
    params = {"is_slippery": False}
    result = mcdist.control(
        "gym:FrozenLake-v1", params=params, method=method, episodes=1e5, seed=seed
    )
    assert result.exact == pytest.approx(1)
    assert result.estimate.value == 1


def test_a_trap_is_opened_where_that_costs_least():
    # Action 0 bounces between states 0 and 1. Action 1 leads out: from 1 by way of state 2.
    moves = [(0, 0, 1, 99), (1, 0, 0, 99), (0, 1, END, 5), (1, 1, 2, 5), (2, 0, END, 5)]
    regret, greedy = np.array([[0, 0.9], [0, 0.1], [0, np.inf]]), np.zeros(3, int)
    assert let_end(greedy, regret, tuple(np.transpose(moves))).tolist() == [0, 1, 0]


def test_a_fixed_epsilon_learns_to_keep_away_from_the_cliff():
    result = mcdist.control("gym:CliffWalking-v1", epsilon=0.2, gamma=0.99, episodes=3e5, seed=1)
    assert result.method == "epsilon-greedy"
    assert -17 < result.exact < result.optimal - 1


def test_a_tie_is_marked_and_a_clear_choice_is_not():
    def coin(state, action, chance):
        return [(state, action, "end", chance, 1), (state, action, "end", 1 - chance, 0)]

    rows = (
        coin("tie", "x", 0.5)
        + coin("tie", "y", 0.5)
        + coin("clear", "x", 0.4)
        + coin("clear", "y", 0.6)
    )
    result = mcdist.control(
        mcdist.Table.from_rows(rows + coin("forced", "x", 0.5)), episodes=2e4, seed=1
    )
    assert [row["close"] for row in result.states.rows()] == [True, False, False]
    assert result.policy["clear"] == "y"


def test_costs_are_made_small_and_illegal_actions_are_left_alone(write):
    table = write(
        "costs.csv",
        "state,action,next_state,probability,cost\n"
        "ok,run,ok,0.9,1\nok,run,worn,0.1,1\nworn,run,worn,1,5\nworn,fix,ok,1,10\n",
    )
    result = mcdist.control(table, gamma=0.9, episodes=1e4, seed=1)
    assert result.policy == {"ok": "run", "worn": "fix"}
    assert result.exact == result.optimal == pytest.approx((17.431193 + 25.688073) / 2)


def test_the_learner_never_reads_the_table():
    model = mcdist.Table.from_rows([("a", "x", "end", 1, 1), ("a", "y", "end", 1, 0)])
    lying = model.exact_table()._replace(reward=np.array([0.0, 1.0]))
    model.exact_table = lambda: lying
    result = mcdist.control(model, episodes=1000, seed=0)
    assert (result.policy, result.exact, result.optimal) == ({"a": "x"}, 0, 1)


def test_a_state_that_the_scoring_never_visits_has_no_value():
    rows = {
        row["state"]: row
        for row in mcdist.control("maze", params={"slip": 0}, episodes=1e5, seed=1).states.rows()
    }
    assert rows[0, 0]["value"] == -10
    assert {(row["value"], row["n"]) for row in rows.values() if not row["n"]} == {(None, 0)}
    assert all(row["action"] for row in rows.values())


def test_a_learned_policy_that_never_ends_is_kept_but_not_scored():
    result = mcdist.control("gym:Taxi-v4", episodes=50, seed=1)
    assert result.estimate is result.exact is None
    assert "does not always end" in result.warnings[0]
    assert len(result.policy) == 500


def test_with_max_steps_there_is_no_optimum(near):
    result = mcdist.control(
        "gym:FrozenLake-v1", max_steps=100, episodes=1e5, half_width=0.01, seed=1
    )
    assert result.optimal is None
    assert result.estimate.half_width <= 0.01
    near(result.estimate, result.exact)


@pytest.mark.parametrize("alpha", [None, 0.1])
@pytest.mark.parametrize("method", ["exploring-starts", "epsilon-greedy", "off-policy"])
def test_plain_rounds_of_one_are_the_textbooks_algorithms(method, alpha):
    """Replays each episode that the job played through the book's own loop."""
    q, weights, greedy = np.zeros((3, 3)), np.zeros((3, 3)), {}
    epsilon = None if method == "exploring-starts" else 0.5

    def learn(played):
        steps = [(*played.pair_keys[p], r) for p, r in zip(played.pair, played.reward, strict=True)]
        gain, weight = 0, 1
        for t, (state, action, reward) in reversed(list(enumerate(steps))):
            gain = 0.9 * gain + reward
            if weight and (state, action) not in [step[:2] for step in steps[:t]]:
                weights[state, action] += weight
                size = 1 - (1 - alpha) ** weight if alpha else weight / weights[state, action]
                q[state, action] += size * (gain - q[state, action])
            if method == "off-policy" and state in greedy:
                weight *= (action == greedy[state]) / (1 - epsilon + epsilon / 3)

    class Watching(mcdist.Executor):
        def advance(self, job, books):
            if isinstance(job, Control):
                simulate = job.simulate

                def watched(batch):
                    orders, message = wire.unpack(batch.orders), simulate(batch)
                    greedy.update(
                        (s, a)
                        for (s,), a in zip(orders["keys"], orders["greedy"], strict=True)
                        if a >= 0
                    )
                    for state, action in greedy.items():
                        assert q[state, action] == pytest.approx(q[state][weights[state] > 0].max())
                    learn(Episodes(**message["episodes"]))
                    return message

                job.simulate = watched
            return super().advance(job, books)

    options = {"averaging": "plain", "round_size": 1, "alpha": alpha, "epsilon": epsilon}
    result = mcdist.control(
        "student", method=method, gamma=0.9, episodes=150, seed=3, executor=Watching(), **options
    )
    assert [each.value for each in result.actions.values()] == pytest.approx(q[weights > 0])


@pytest.mark.parametrize(
    ("model", "options", "complaint"),
    [
        ("gym:Blackjack-v1", {"method": "exploring-starts"}, "starts only where its reset"),
        ("blackjack", {"method": "exploring-starts", "epsilon": 0.1}, "take no --epsilon"),
        ("blackjack", {"epsilon": 2}, "--epsilon must be from 0 to 1"),
        ("blackjack", {"alpha": 0}, "--alpha must be above 0"),
        ("blackjack", {"method": "off-polcy"}, "Did you mean 'off-policy'"),
    ],
)
def test_bad_input_gets_its_cause(model, options, complaint):
    with pytest.raises(mcdist.InputError, match=complaint):
        mcdist.control(model, **options)


def test_learning_says_when_it_never_saw_an_episode_end():
    class Marathon(mcdist.Model):
        actions = 2

        def reset(self, rng):
            return 0

        def observe(self, state):
            return 0

        def step(self, state, action, rng):
            return state + 1, float(action * (state == 50_000)), state == 50_000

    def warnings(**options):
        return " ".join(mcdist.control(Marathon(), episodes=40, seed=0, **options).warnings)

    assert "No episode ended within the 40,000 steps" in warnings()
    assert "No episode ended" not in warnings(max_steps=60_000)
