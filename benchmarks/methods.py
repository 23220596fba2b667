"""Each method's steps a second, as a share of first-visit prediction's with the same policy"""

from functools import partial

import mcdist
from benchmarks.timing import header, rates, row

MODELS = {"blackjack": (1.0, 4e7), "gym:FrozenLake8x8-v1": (0.99, 2e6)}


def steps(command, model, *policy, **options):
    gamma, episodes = MODELS[model]
    result = command(model, *policy, gamma=gamma, episodes=episodes, seed=1, **options)
    return result.steps


def main():
    def predicting(model, policy="random", **options):
        return steps(mcdist.predict, model, policy, **options)

    methods = {
        "first-visit": predicting,
        "every-visit": partial(predicting, method="every-visit"),
        "`--alpha`": partial(predicting, alpha=0.001),
        "TD(0)": partial(predicting, method="td0"),
        "TD(0) with `--alpha`": partial(predicting, method="td0", alpha=0.001),
        "weighted sampling": partial(predicting, policy="optimal", behavior="random"),
        "ordinary sampling": partial(
            predicting, policy="optimal", behavior="random", weighting="ordinary"
        ),
    } | {
        f"control, {name}": partial(steps, mcdist.control, method=name)
        for name in ("exploring-starts", "epsilon-greedy", "off-policy")
    }
    columns = [rates(*(partial(m, model) for m in methods.values()), turns=2) for model in MODELS]
    header("Method", *MODELS)
    for place, name in enumerate(methods):
        row(name, *(f"{column[place] / column[0]:.2f}" for column in columns))
