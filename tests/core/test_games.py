import functools
import re
from collections import Counter
from fractions import Fraction

import numpy as np
import pyspiel
import pytest

import mcdist
from mcdist.compiled.binding import bind
from mcdist.compiled.kernel import kernel
from mcdist.compiled.stream import Stream, generator, open_stream
from mcdist.models.catalog import open_game

RNG = Stream(generator(0))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("tic-tac-toe", [9, 72, 504, 3024, 15120, 54720, 148176, 200448, 127872]),
        ("connect-four", [7, 49, 343, 2401, 16807, 117649, 823536, 5673234]),
    ],
)
def test_move_sequences_by_depth(name, counts):
    game = open_game(name).game
    level = Counter([game.reset(RNG)])
    for count in counts:
        steps = [
            (game.step(state, action, RNG), ways)
            for state, ways in level.items()
            for action in range(game.action_count)
            if game.legal(state, action)
        ]
        assert sum(ways for _, ways in steps) == count
        level = Counter()
        for (state, _, done), ways in steps:
            level.update({} if done else {state: ways})


def test_random_tic_tac_toe():
    game = open_game("tic-tac-toe").game

    @functools.cache
    def chance(state, outcome):
        steps = [game.step(state, cell, RNG) for cell in range(9) if game.legal(state, cell)]
        ends = (gains[0] == outcome if done else chance(s, outcome) for s, gains, done in steps)
        return Fraction(sum(ends), len(steps))

    rates = [Fraction(737, 1260), Fraction(8, 63), Fraction(121, 420)]
    assert [chance(game.reset(RNG), outcome) for outcome in (1, 0, -1)] == rates
    played = mcdist.match("tic-tac-toe", "random", "random", games=2000, seed=0)
    assert list(played.seats[0].values()) == pytest.approx([1000 * r for r in rates], abs=60)


@kernel
def random_game(game, state, source, legal, actions):
    """Half the moves are any legal ones, so that eyes get filled and large chains are taken."""
    rng, moves, ply = open_stream(source), np.zeros(legal.shape[1], np.int64), 0
    while True:
        count = game.legal_moves(state, moves)
        legal[ply, moves[:count]] = True
        any_move = moves[rng.integers(count)]
        actions[ply] = any_move if rng.random() < 0.5 else game.random_move(state, rng)
        state, rewards, done = game.step(state, actions[ply], rng)
        ply += 1
        if done:
            return ply, rewards


@pytest.mark.parametrize(
    ("name", "params", "games"),
    [
        ("tic-tac-toe", {}, 10_000),
        ("connect-four", {}, 10_000),
        ("go", {}, 10_000),
        ("go", {"size": 4, "komi": 0}, 1000),
        ("go", {"size": 19}, 20),
    ],
)
def test_the_rules_are_openspiels(name, params, games):
    game = open_game(name, params).game
    bound = bind(game, ["legal_moves", "random_move", "step"])
    theirs, scored = pyspiel.load_game(game.openspiel_name), 0
    for seed in range(games):
        legal = np.zeros((theirs.max_game_length(), game.action_count), np.bool_)
        actions, state = np.zeros(len(legal), np.int64), theirs.new_initial_state()
        plies, rewards = random_game(bound, game.reset(RNG), generator(seed), legal, actions)
        repeated = False
        for ply in range(plies):
            if repeated := state.is_terminal():
                break
            assert state.legal_actions() == legal[ply].nonzero()[0].tolist()
            state.apply_action(actions[ply])
        assert state.is_terminal()
        if repeated:  # OpenSpiel's Go is drawn when a position comes back, and ours goes on
            assert (name, state.returns()) == ("go", [0, 0])
        else:
            scored += state.returns() == list(rewards)
            assert state.returns() in (list(rewards), [0, 0] if name == "go" else None)
    assert scored > 0.7 * games


def test_a_ko_cannot_be_retaken_at_once():
    engine = mcdist.Engine("go", "B1 C1 A2 D2 B3 C3 C2 B2", params={"size": 5})
    with pytest.raises(mcdist.InputError, match="'C2' is not legal here"):
        engine.play("C2")
    for move in ("E5", "E4", "C2"):
        engine.play(move)
    assert engine.board.splitlines()[3] == " 2 X . X O ."


@pytest.mark.parametrize("name", ["tic-tac-toe", "openspiel:pig"])
def test_games_pass_the_check(name):
    report = mcdist.check(name)
    assert (report.problems, len(report.passed)) == ([], 4)


BROKEN = """
    import random
    import mcdist

    class Race(mcdist.Game):
        actions, best_return = 2, 1

        def reset(self, rng):
            return 0, 0

        def turn(self, state):
            return state[0]

        def step(self, state, action, rng):
            total = state[1] + 1 + action
            return (1 - state[0], total), mcdist.victory(state[0], total > 9), total > 9
"""


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("return state[0]", "return state[0] + 1", "numbered from 0 to 1"),
        ("mcdist.victory(state[0], total > 9)", "1.0", "one for each player"),
        ("1 + action", "1 + random.randrange(3)", "same seed"),
        ("2, 1", "2, 0.5", "best_return is 0.5"),
        ("1 + action", "1 + int(f'{action}')", r"(?s)line 14.*compiled = False"),
        ("1 + action", "1 + action // (state[1] - 4)", "ZeroDivisionError"),
    ],
)
def test_check_finds_what_is_wrong_with_a_game(write, right, wrong, complaint):
    report = mcdist.check(write("race.py", BROKEN.replace(right, wrong)) + ":Race")
    assert re.search(complaint, "\n".join(report.problems))
