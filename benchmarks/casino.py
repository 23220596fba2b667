"""Casino Blackjack: the house edge of the strategy that a default run learns, in percent"""

import tempfile

from benchmarks.timing import command, header, row

PUBLISHED = {  # by Hugues Hoppe, github.com/hhoppe/blackjack
    "decks=6": 0.406,
    "decks=6 h17=true": 0.618,
    "decks=6 surrender=true": 0.333,
    "decks=inf": 0.512,
    "decks=inf h17=true": 0.731,
}


def main():
    header("`--set`", "Published", "`control`'s score", "Its seconds", "`--half-width 0.00005`")
    for rules, published in PUBLISHED.items():
        game = ["casino", "--seed", 1, *(f"--set={rule}" for rule in rules.split())]
        with tempfile.TemporaryDirectory() as folder:
            learned = command("control", *game, "--out", folder)
            scored = command("predict", *game, "--policy", folder, "--half-width", 0.00005)
        edges = [f"{run.result['house_edge']['value']:.3f}" for run in (learned, scored)]
        row(f"`{rules}`", published, edges[0], f"{learned.seconds:.0f}", edges[1])
