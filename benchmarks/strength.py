"""Matches, on two workers"""

import mcdist
from benchmarks.timing import header, row
from mcdist_cluster import RayExecutor

FOUR, GO = "connect-four", "go"
EQUAL_TIME = [  # game, seconds a move, games, opponent
    (FOUR, 0.01, 200, "openspiel"),
    (GO, 0.01, 200, "openspiel"),
    (FOUR, 0.002, 400, "uct"),
    *((FOUR, 0.002, 400, f"without={n}") for n in ("knowledge", "proofs", "transpositions")),
    (GO, 0.005, 40, "without=rave,exploration=0.5"),
]


def main():
    with RayExecutor(2) as ray:

        def score(*sides, **options):
            found = mcdist.match(*sides, seed=1, executor=ray, **options).estimate
            return f"{found.value:.1%} ({found.low:.0%} to {found.high:.0%})"

        header("Game", "Default settings against", "Seconds a move", "Games", "Score")
        for game, seconds, games, opponent in EQUAL_TIME:
            found = score(game, "mcts", opponent, max_time=seconds, games=games)
            row(game, f"`{opponent}`", seconds, games, found)

        print()
        header("Trees of 1,000 simulations, against one", "`--merge sum`", "`--merge vote`")
        for trees in (1, 2, 4, 16):
            sides = (f"trees={trees},simulations={1000 * trees},merge={m}" for m in ("sum", "vote"))
            row(trees, *(score(FOUR, side, "simulations=1000", games=300) for side in sides))
        voting, summing = (f"trees=8,simulations=2000,merge={m}" for m in ("vote", "sum"))
        print(f"\nIn Go, with 8 trees, voting scores {score(GO, voting, summing, games=40)}.")
