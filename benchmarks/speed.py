"""One core, beside the peers"""

import gymnasium

import mcdist
from benchmarks import peers
from benchmarks.timing import command, compare, header, rates, row


def blackjack(model="blackjack", policy="stick:20", episodes=5e7, **options):
    return mcdist.predict(model, policy, episodes=episodes, seed=1, **options).episodes


def lake():
    return mcdist.predict("gym:FrozenLake8x8-v1", "random", episodes=5e6, seed=1).steps


def main():
    header("Work a second", "mcdist", "Peer", "Its rate", "Ratio")
    ours, numpy = rates(lambda: mcdist.pi(samples=1e9, seed=1).samples, peers.numpy_pi)
    compare("π, darts", ours, "NumPy", numpy)
    ours, numpy, loop = rates(blackjack, peers.numpy_blackjack, peers.gymnasium_blackjack)
    compare("Blackjack prediction, episodes", ours, "vectorised NumPy", numpy)
    compare("Blackjack prediction, episodes", ours, "Gymnasium loop", loop)
    strategy = mcdist.control("casino", episodes=1e7, seed=1)
    ours, numpy = rates(lambda: blackjack("casino", strategy, 2e7), peers.numpy_blackjack)
    compare("Casino prediction, six decks, hands", ours, "NumPy on the simple game", numpy)
    env = gymnasium.make("FrozenLake8x8-v1")
    ours, stepping = rates(lake, lambda: peers.gymnasium_steps(env))
    compare("FrozenLake 8x8 prediction, steps", ours, "Gymnasium, stepping only", stepping)

    print()
    header("Blackjack as a whole process", "Seconds", "Peak MB", "Gymnasium loop's time over it")
    for episodes in (5e5, 5e7, 5e8):
        words = "predict blackjack --policy stick:20 --workers 0 --episodes", episodes
        runs = [command(*words[0].split(), words[1]) for _ in range(3 if episodes < 1e6 else 1)]
        run = min(runs, key=lambda each: each.seconds)
        ratio = episodes / loop / run.seconds
        row(
            f"{episodes:,.0f} episodes",
            f"{run.seconds:.2f}",
            f"{run.megabytes:.0f}",
            f"{ratio:,.0f}×",
        )
