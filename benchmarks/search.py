"""Search, beside OpenSpiel's C++"""

import pyspiel

import mcdist
from benchmarks import awkward
from benchmarks.timing import compare, header, rates
from mcdist_cluster import RayExecutor

GAMES = {  # ours and its simulations, then theirs
    "Connect Four": ("connect-four", 1e6, "connect_four", 50_000),
    "Go 9x9": ("go", 1e5, "go(board_size=9)", 5000),
    "Gomoku 15x15, as a user's file": (awkward.Gomoku, 2e5, "gomoku", 5000),
}


def theirs(name, simulations):
    game, playouts = pyspiel.load_game(name), pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(game, playouts, 2.0, simulations, 4000, False, 0, False)
    return bot.mcts_search(game.new_initial_state()).explore_count


def ours(game, **options):
    return mcdist.search(game, seed=1, **options).simulations


def main():
    header("Simulations a second", "mcdist", "Against", "Its rate", "Ratio")
    for title, (game, count, *peer) in GAMES.items():
        own, other = rates(lambda: ours(game, simulations=count), lambda: theirs(*peer))  # noqa: B023
        compare(title, own, "OpenSpiel", other)
    with RayExecutor(2) as ray:
        two, one = rates(
            lambda: ours("connect-four", max_time=2, executor=ray),
            lambda: ours("connect-four", max_time=2),
            turns=3,
        )
    compare("Connect Four, two workers, `--max-time 2`", two, "one core", one)
