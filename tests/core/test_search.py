import functools
import math

import numpy as np
import pytest

import mcdist
from mcdist.compiled.stream import Stream, generator
from mcdist.models.catalog import open_game
from mcdist.trees.roots import Root, merged

RNG = Stream(generator(0))


class Written(mcdist.Game):
    """A game from a table: node, move → chances of (next node or -1, rewards)."""

    turns: tuple
    edges: dict
    players: int = 2

    actions = ("a", "b")

    def __post_init__(self):
        self.after = np.full((len(self.turns), 2, 2), -1)
        self.gains = np.zeros((len(self.turns), 2, 2, 3))
        self.ways = np.ones((len(self.turns), 2), np.int64)
        for (node, move), outcomes in self.edges.items():
            self.ways[node, move] = len(outcomes)
            for way, (after, gains) in enumerate(outcomes):
                self.after[node, move, way], self.gains[node, move, way, : len(gains)] = (
                    after,
                    gains,
                )

    def reset(self, rng):
        return 0

    def turn(self, node):
        return self.turns[node]

    def step(self, node, move, rng):
        way = rng.integers(2) if self.ways[node, move] > 1 else 0
        after, gains = self.after[node, move, way], self.gains[node, move, way]
        return after, (gains[0], gains[1], gains[2]), after < 0


def written(turns, edges, compiled):
    game = Written((*turns, 0, 0, 0)[:3], edges, players=3)
    game.compiled = compiled
    return game


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("turns", "edges", "best", "value"),
    [
        # The same player moves again.
        ((0, 0), {(0, 1): [(1, [0])], (1, 0): [(-1, [-1, 1])], (1, 1): [(-1, [1, -1])]}, "b", 1),
        # A fair coin, against a sure thing.
        ((0,), {(0, 0): [(-1, [1]), (-1, [0])], (0, 1): [(-1, [0.4])]}, "a", None),
        ((0,), {(0, 0): [(-1, [1]), (-1, [0])], (0, 1): [(-1, [0.6])]}, "b", None),
        # After chance, each outcome has its own best reply.
        (
            (0, 0, 0),
            {(0, 0): [(1, [0]), (2, [0])], (0, 1): [(-1, [0.7])]}
            | {(1, 0): [(-1, [1])], (2, 1): [(-1, [1])]},
            "a",
            None,
        ),
        # A reward on the way, and a third player who minds only their own.
        (
            (0, 2),
            {(0, 0): [(-1, [3])], (0, 1): [(1, [-1])]}
            | {(1, 0): [(-1, [0, 9, 1])], (1, 1): [(-1, [5, 0, 2])]},
            "b",
            4,
        ),
    ],
)
def test_small_games(turns, edges, best, value, compiled, plain):
    game = written(turns, edges, compiled)
    found = mcdist.search(game, simulations=3000, seed=0, plain=plain)
    assert (found.best, found.exact) == (best, None if plain else value)


def test_an_unlucky_start_does_not_bury_a_move():
    game = written((0,), {(0, 0): [(-1, [1]), (-1, [0])], (0, 1): [(-1, [0.4])]}, True)
    assert {mcdist.search(game, simulations=1e4, seed=seed).best for seed in range(100)} == {"a"}


def test_search_keeps_the_minimax_value_in_every_tic_tac_toe_position():
    game, lines, worth = open_game("tic-tac-toe").game, {}, {}

    def solve(state, line):
        if state not in worth:
            lines[state], worth[state] = line, {}
            for cell in (cell for cell in range(9) if game.legal(state, cell)):
                after, rewards, done = game.step(state, cell, RNG)
                value = rewards[state[2]] if done else -solve(after, f"{line}{cell + 1}")
                worth[state][str(cell + 1)] = value
        return max(worth[state].values())

    solve(game.reset(RNG), "")
    results = mcdist.search("tic-tac-toe", positions=list(lines.values()), seed=0).positions
    assert len(results) == 4520
    for state, found in zip(lines, results, strict=True):
        assert found.exact == worth[state][found.best] == max(worth[state].values())
        assert found.simulations < 100_000
        assert all(m["value"] == worth[state][m["move"]] for m in found.moves if m["proven"])


@pytest.mark.parametrize(
    ("model", "start"),
    [("student", "tired"), ("student", "exhausted"), ("blackjack", "13,10,0"), ("maze", "3,6")],
)
def test_search_plans_as_the_bellman_equations_would(model, start):
    policy = mcdist.solve(model).policy
    state = tuple(map(int, start.split(","))) if "," in start else start
    assert mcdist.search(model, start=start, seed=0).best == policy[state]


def test_search_does_not_see_what_a_model_hides():
    class Guess(mcdist.Model):
        actions = ("heads", "tails", "leave")

        def reset(self, rng):
            return rng.integers(2)

        def start_at(self, observation, rng):
            return rng.integers(2)

        def observe(self, coin):
            return 0

        def step(self, coin, action, rng):
            return coin, 0.6 if action == 2 else 1.0 * (action == coin), True

    assert mcdist.search(Guess, simulations=1e4, seed=0).best == "leave"


def test_costs_are_minimised():
    rows = [("s", "dear", "end", 1, 5), ("s", "cheap", "end", 1, 2)]
    found = mcdist.search(mcdist.Table.from_rows(rows, minimize=True), simulations=100, seed=0)
    assert (found.best, [move["value"] for move in found.moves]) == ("cheap", [5, 2])


def test_pig(examples):
    search = functools.partial(mcdist.search, f"{examples}/pig.py:Pig", simulations=1e5, seed=0)
    assert (search(start="0,90,0,10").best, search(start="0,90,0,10").exact) == ("hold", 1)
    assert search(start="0,0,95,30").best == "roll"
    assert search(start="0,60,0,35").best == "hold"


def test_a_full_tree_stops_growing_and_the_search_goes_on():
    found = mcdist.search("connect-four", "445", simulations=2e5, memory=0.02, seed=0)
    assert sum(move["visits"] for move in found.moves) == found.simulations == 200_000


@pytest.mark.parametrize("memory", [0.05, 100])
def test_a_tree_is_kept_between_moves(memory):
    engine = mcdist.Engine("connect-four", simulations=5000, memory=memory, seed=0)
    inherited = []
    while engine.outcome is None:
        found = engine.search()
        inherited.append(sum(move["visits"] for move in found.moves) - found.simulations)
        engine.play(found.best)
    assert inherited[0] == 0
    assert np.median(inherited) > 500


def test_a_position_gets_one_answer_alone_or_in_a_file(write):
    file = write("p.txt", "\ufeff# openings\r\n445\r\n\r\n 4, 4 ,5 \r\n1\r\n")
    table = write("p.csv", "Openings\nName;Moves\nx;445\ny;4,4,5\nz;1\n")
    search = functools.partial(mcdist.search, "connect-four", simulations=2000, trees=3, seed=1)
    alone = [search(moves).moves for moves in ("445", [4, 4, 5], "1")]
    for positions in (file, table):
        assert [each.moves for each in search(positions=positions).positions] == alone


def test_roots_merge_by_visits_or_by_votes_and_a_proof_overrules_both():
    def root(visits, proven=(False, False)):
        line = [int(np.argmax(visits))]
        return Root(np.array(visits), np.array([0.1, -1.0]), np.array(proven), False, 100, line)

    roots = [root([49, 51]), root([49, 51]), root([90, 10])]
    assert (merged(roots, "sum").best, merged(roots, "sum").agreeing) == (0, 1)
    assert (merged(roots, "vote").best, merged(roots, "vote").agreeing) == (1, 2)
    assert merged([*roots[:2], root([3, 2], (False, True))], "vote").best == 0


def test_openspiels_games():
    assert mcdist.search("openspiel:tic_tac_toe", "x(0,0),o(1,0),1,4", seed=0).best == "x(0,2)"
    assert mcdist.search("openspiel:pig(players=3)", simulations=20, seed=0).best


def test_a_match_gives_a_score_and_a_rating():
    result = mcdist.match("connect-four", "mcts", "openspiel:simulations=100", games=20, seed=0)
    score = result.estimate
    assert [sum(seat.values()) for seat in result.seats] == [10, 10]
    assert 0.7 < score.low < score.value <= score.high <= 1
    assert result.elo.low == pytest.approx(400 * math.log10(score.low / (1 - score.low)))
    perfect = mcdist.match("tic-tac-toe", {}, "trees=2", games=4, simulations=1e5, seed=0)
    assert perfect.estimate.low < perfect.estimate.value == 0.5 < perfect.estimate.high


def test_a_fault_deep_in_a_game_shows_the_users_line(write):
    game = """
        import mcdist

        class Rare(mcdist.Game):
            actions = 2
            def reset(self, rng): return 0
            def turn(self, state): return state % 2
            def step(self, state, action, rng):
                if rng.random() < 1e-6:
                    raise ValueError("off the board")
                return state + 1, (0, 0), state == 30
    """
    with pytest.raises(mcdist.RunError, match=r"(?s)seed 1.*line 9.*off the board"):
        mcdist.search(write("rare.py", game) + ":Rare", simulations=1e7, seed=1)


@pytest.mark.parametrize(
    ("game", "options", "complaint"),
    [
        ("connect-four", {"moves": "4444444"}, "Move 7 of 4,4,4,4,4,4,4: '4' is not legal here"),
        ("connect-four", {"moves": "4,8"}, "Move 2 of 4,8: '8' is not a move"),
        ("connect-four", {"moves": "1212121"}, r"finishes the game \(player 1 wins\)"),
        ("connect-four", {"positions": ["44", "4x"]}, "Position 2: Move 1 of 4x"),
        ("connect-four", {"simulations": 3, "trees": 4}, "--trees must be"),
        ("go", {"moves": "d4,I5"}, "'I5' is not a move of go"),
        ("go", {"moves": "pass pass"}, "player 2 wins"),
        ("go", {"params": {"size": 30}}, "size from 2 to 19"),
        ("openspiel:kuhn_poker", {}, "hidden information"),
        ("openspiel:matrix_rps", {}, "move at once"),
        ("openspiel:conect_four", {}, "Did you mean 'connect_four'"),
        ("gym:Blackjack-v1", {}, "cannot be searched"),
        ("weather", {"gamma": 1}, "had not ended"),
    ],
)
def test_refusals(game, options, complaint):
    with pytest.raises(mcdist.InputError, match=complaint):
        mcdist.search(game, **options)
