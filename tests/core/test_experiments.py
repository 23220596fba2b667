import re
from pathlib import Path

import pandas as pd
import pytest

import mcdist
from mcdist.commands.experiment import Rehearsal, Rehearsed

ROOT = Path(__file__).parents[2]
GRID = """
    command = "predict"
    model = "random-walk"
    episodes = 300
    repetitions = 5
    seed = 1

    [grid]
    method = ["first-visit", "td0"]
    set.states = [3, 5]
"""


def test_a_row_is_the_run_that_its_options_and_seed_give(write):
    result = mcdist.run(write("grid.toml", GRID), out="grid")
    runs, summary = pd.read_csv("grid/runs.csv"), pd.read_csv("grid/summary.csv")
    assert (len(runs), len(summary), runs.seed.nunique()) == (20, 4, 5)
    last = runs.iloc[-1]
    alone = mcdist.predict("random-walk", method="td0", episodes=300, seed=int(last.seed))
    assert last.value == pytest.approx(alone.estimate.value)
    cell = runs[:5].value
    assert summary.high[0] == pytest.approx(cell.mean() + 2.776445 * cell.sem())
    assert mcdist.resume("grid").rows == result.rows


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("episodes", "episods", "Did you mean 'episodes'"),
        ("repetitions", "repetitons", "Did you mean 'repetitions'"),
        ("method =", "metod =", "Did you mean 'method'"),
        ("set.states", "set.state", "Did you mean 'states'"),
        ('"td0"', '"td"', r"With method td, set\.states 3: --method must be"),
        ("[3, 5]", "3", "needs a list"),
        ("= 300", '= "many"', "episodes must be a number, without quotes"),
        ("= 300", "= 0.5", "--episodes must be a whole number"),
        ("= 300", '= 300\neach-action = "false"', "each-action must be true or false"),
        ("= 5", "= 1e5", "400,000 runs"),
        ('"predict"', "predict", "line 1"),
    ],
)
def test_a_mistake_is_found_before_anything_runs(write, right, wrong, complaint):
    with pytest.raises(mcdist.InputError, match=complaint):
        mcdist.run(write("grid.toml", GRID.replace(right, wrong)), executor=Rehearsal())


def test_the_examples_and_the_manuals_file_are_valid(examples, write):
    shown = re.search(r"(?s)```toml\n(.*?)```", (ROOT / "docs/experiments.md").read_text("utf-8"))
    for file in [write("shown.toml", shown[1]), *examples.glob("experiments/*.toml")]:
        with pytest.raises(Rehearsed):
            mcdist.run(file, executor=Rehearsal())


def test_weighted_sampling_errs_less_at_first_as_in_the_book(examples):
    curves = pd.DataFrame(mcdist.run(examples / "experiments/figure_5_3.toml").curves).fillna(0)
    errors = ((curves.value - curves.exact) ** 2).groupby([curves.weighting, curves.n]).mean()
    assert errors["weighted", 4] < 1 < errors["ordinary", 4]
    assert errors[:, 10_000].max() < 0.002
