import csv
import json
from pathlib import Path

import numpy as np
import pytest

import mcdist

LABELS = ["=1+1", "<b>x</b>", "[red]", "$a_b$", "'=x", "-x", "-3", 'a,"b"', "@home"]


@pytest.mark.parametrize("model", ["blackjack", "maze", "gym:FrozenLake-v1"])
def test_predict_reads_what_solve_and_control_write(model):
    for name, result in (("s", mcdist.solve(model)), ("c", mcdist.control(model, episodes=1e5))):
        folder = result.save(name)
        for policy in (result, folder, folder / "policy.csv"):
            assert mcdist.solve(model, policy).exact == pytest.approx(result.exact)
        assert json.loads((folder / "result.json").read_text()) == result.to_json()


def test_labels_stay_text_and_come_back_unchanged():
    rows = [(label, action, "end", 1, action == label) for label in LABELS for action in LABELS]
    model = mcdist.Table.from_rows(rows)
    folder = mcdist.solve(model).save("run")
    for file in folder.glob("*.csv"):
        with file.open(encoding="utf-8") as stream:
            cells = {cell for row in csv.reader(stream) for cell in row}
        assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-3"}
    assert mcdist.solve(model, folder).policy == {label: label for label in LABELS}


def test_a_table_of_many_blocks_is_saved_and_read_whole():
    class Field(mcdist.Model):
        actions = ("säen", 2)

        def reset(self, rng):
            return rng.integers(-50, 50), rng.integers(100)

        def step(self, state, action, rng):
            return state, rng.random(), True

    result = mcdist.predict(Field(), "random", episodes=3e5, seed=0, out="run")
    shown = mcdist.show("run")
    assert (len(shown.states), len(shown.actions)) == (10_000, 20_000)
    assert json.loads(Path("run/result.json").read_bytes()) == result.to_json() == shown.to_json()
    assert shown.actions[(-50, 99), "säen"] == result.actions[(-50, 99), "säen"]
    assert Path("run/values.csv").read_bytes().count(b"\n") == 10_001


def test_labels_of_numpys_types_are_saved_as_plain_ones():
    class Named(mcdist.Model):
        actions = 1

        def reset(self, rng):
            return 0

        def step(self, state, action, rng):
            return state, 1.0, True

        def state_labels(self, keys):
            return [(np.str_("room"), state) for state in keys[:, 0]]

    mcdist.predict(Named(), episodes=10, out="run")
    assert list(mcdist.show("run").states) == [("room", 0)]


def test_no_run_is_written_over():
    result = mcdist.solve("student")
    before = (result.save("run") / "result.json").read_bytes()
    with pytest.raises(mcdist.InputError, match="not empty"):
        mcdist.solve("maze").save("run")
    assert Path("run/result.json").read_bytes() == before


def test_a_policy_for_unlisted_states_covers_the_rest(examples):
    model = f"{examples}/inventory.py:Inventory"
    folder = mcdist.control(model, episodes=1000, seed=0, max_steps=1).save("run")
    assert (folder / "policy.csv").read_text().split()[2:] == ["*,*"]
    assert len(mcdist.predict(model, folder, episodes=100, seed=0).states) > 5
