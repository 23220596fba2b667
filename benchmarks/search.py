"""Search on one core from the empty board, beside OpenSpiel's C++"""

import pyspiel

import mcdist
from benchmarks.timing import compare, header, rates
from mcdist_cluster import RayExecutor

GAMES = {"connect-four": (1e6, "connect_four", 50_000), "go": (1e5, "go(board_size=9)", 5000)}


def theirs(name, simulations):
    game, playouts = pyspiel.load_game(name), pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(game, playouts, 2.0, simulations, 4000, False, 0, False)
    return bot.mcts_search(game.new_initial_state()).explore_count


def ours(game, **options):
    return mcdist.search(game, seed=1, **options).simulations


def main():
    header("Simulations a second", "mcdist", "Against", "Its rate", "Ratio")
    for game, (count, *peer) in GAMES.items():
        own, other = rates(lambda: ours(game, simulations=count), lambda: theirs(*peer))  # noqa: B023
        compare(game, own, "OpenSpiel", other)
    with RayExecutor(2) as ray:
        two, one = rates(
            lambda: ours("connect-four", max_time=2, executor=ray),
            lambda: ours("connect-four", max_time=2),
            turns=3,
        )
    compare("connect-four, two workers", two, "one core", one)
