"""`--workers auto`"""

from benchmarks import awkward
from benchmarks.timing import command, header, row

BLACKJACK = "predict blackjack --policy stick:20 --episodes"
JOBS = [
    *(f"{BLACKJACK} {episodes}" for episodes in ("1e6", "1e8", "2.5e8", "1e9")),
    "control blackjack",
    "control blackjack --episodes 1e9",
    "search connect-four --simulations 5e7",
    "predict Slow --policy random --episodes 2000",
    "predict Plain --policy random --episodes 2e6",
    "control Prices --episodes 1e7",
]


def main():
    header("Whole process, in seconds", "0 workers", "2 workers", "auto", "Over the better")
    for job in JOBS:
        name, model, *options = job.split()
        model = f"{awkward.__file__}:{model}" if model.istitle() else model
        command(name, model, *options, "--max-time", 0.2)  # compiles
        *fixed, auto = (
            command(name, model, *options, "--seed", 1, "--workers", workers).seconds
            for workers in (0, 2, "auto")
        )
        row(
            f"`{job}`", *(f"{each:.1f}" for each in (*fixed, auto)), f"{auto / min(fixed) - 1:+.0%}"
        )
