import duckdb
import numpy as np
import pytest
from scipy import sparse

import mcdist

ROWS = [
    ("state", "action", "next_state", "probability", "reward"),
    ("NA", "run", "NA", "0.875", "-1"),
    ("NA", "run", "007", "0.125", "-1.5"),
    ("007", "run", "007", "1", "-5"),
    ("007", "晴", "7th heaven", "1", "-10"),
]
VALUES = {"NA": (-1.0625 - 0.9 * 0.125 * 10) / (1 - 0.9 * 0.875), "007": -10}
POLICY = [("state", "action", "probability"), ("NA", "run", "1"), ("007", "晴", "0.5")]
POLICY += [("007", "run", "0.5")]


def text(rows, separator=",", ending="\n", cell=str):
    return "".join(separator.join(map(cell, row)) + ending for row in rows)


SAVED_AS = {
    "clean": text,
    "semicolons": lambda rows: text(rows, ";", cell=lambda c: c.replace(".", ",")),
    "tabs": lambda rows: text(rows, "\t"),
    "byte-order mark and CRLF": lambda rows: "\ufeff" + text(rows, ending="\r\n"),
    "capitals": lambda rows: text([[c.title().replace("_", " ") for c in rows[0]], *rows[1:]]),
    "spaces": lambda rows: text(rows, cell=lambda c: f" {c}\u00a0"),
    "quotes": lambda rows: text(rows, cell=lambda c: f'"{c}"'),
    "empty rows": lambda rows: text(rows, ending="\n\n,,\n"),
    "title": lambda rows: "The machine, as of May\n\n" + text(rows),
    "empty columns": lambda rows: text([("", *row, "", "") for row in rows]),
    "columns reversed": lambda rows: text([row[::-1] for row in rows]),
    "percent": lambda rows: text(rows).replace("0.875", "87.5%").replace("0.125", "1/8"),
}


def values(result):
    return {state: each.value for state, each in result.states.items()}


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_spreadsheets_save_them(saved, tmp_path):
    (tmp_path / "t[1].csv").write_bytes(saved(ROWS).encode())
    (tmp_path / "p.csv").write_bytes(saved(POLICY).encode())
    result = mcdist.solve("t[1].csv", gamma=0.9)
    assert values(result) == pytest.approx(VALUES)
    assert result.notes == ["Terminal states: '7th heaven'."]
    assert values(mcdist.solve("t[1].csv", "p.csv", gamma=0.9))["007"] == pytest.approx(-7.5 / 0.55)


@pytest.mark.parametrize(
    ("separator", "cells", "total"),
    [
        (",", ['"1,250.5"', '"1,000"'], 2250.5),
        (",", ['"1,000,000"', '"2,000"'], 1_002_000),
        (",", ['"0,5"', '"1,234"'], 1.734),
        (",", ["1.250", "−1"], 0.25),
        (";", ["1.250,5", "1.000"], 2250.5),
        (";", ["1\u00a0250,5", "1,234"], 1251.734),
        (";", ["0.5", "1.234"], 1.734),
    ],
)
def test_a_column_shows_which_mark_is_its_decimal_one(write, separator, cells, total):
    rows = [("state", "next_state", "probability", "reward")]
    rows += [("a", "b", "1", cells[0]), ("b", "c", "1", cells[1])]
    assert values(mcdist.solve(write("t.csv", text(rows, separator))))["a"] == pytest.approx(total)


def test_parquet(write):
    duckdb.sql(f"COPY (FROM '{write('t.csv', text(ROWS))}') TO 't.parquet'")
    assert values(mcdist.solve("t.parquet", gamma=0.9)) == pytest.approx(VALUES)


def test_a_reward_process_with_repeated_rows_and_an_ending(write, near):
    rows = (
        "idstatefrom,idstateto,probability,reward,done\n0,0,0.25,1,no\n0,0,0.25,3,\n0,0,0.5,4,TRUE"
    )
    result = mcdist.predict(write("t.csv", rows), episodes=1e5, seed=0)
    assert result.exact == pytest.approx(6)
    near(result.estimate, 6)


HEADER = "state,action,next_state,probability,reward\n"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "is empty"),
        (HEADER, "a header but no rows"),
        ("state,action,probability,reward\na,x,1,0\n", "no column 'next_state'"),
        ("state,next_state,prob,probability,reward\na,b,1,1,0\n", "which mean the same"),
        (HEADER + "a,x,b,1,0\n\nb,x,c,0.5,0\n", r"row 4: .* 'b' sum to 0.5, not 1"),
        (HEADER + "a,x,a,.8,1\nb,x,a,.2,1\na,x,b,.4,1\nb,x,b,.6,1\n", "transpose"),
        (HEADER + "a,x,b,1.5,0\na,x,c,-0.5,0\n", "row 3: a probability .* is -0.5"),
        (HEADER + "a,x,b,1,\n", "row 2: the reward is missing"),
        (HEADER + "a,x,b,1,much\n", "row 2: the reward 'much' is not a finite number"),
        (HEADER + "a,x,,1,0\n", "row 2: the next_state is empty"),
        (HEADER + "a,x,b,1,1,5\n", "row 2 has more cells than the header"),
        (HEADER + 'a,x,b,1,"1,234"\n', "decimal or a thousands mark"),
        (HEADER.replace(",", ";") + "a;x;b;1;1.234\n", "decimal or a thousands mark"),
        (HEADER + 'a,x,b,1,"1,5"\nb,x,c,1,1.5\n', "Use one throughout"),
        (HEADER + "sunny,x,suny,1,1\n", "row 2: .* typo for 'sunny'"),
        (HEADER + "a,x,a,1,0\n", "Every state of the table is terminal"),
        ("id," + HEADER + "1,a,x,b,1,0\n2,a,x,b,1,5\n", "2 models, told apart by the column 'id'"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(write, content, complaint):
    with pytest.raises(mcdist.InputError, match=complaint):
        mcdist.solve(write("t.csv", content))


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "t.csv").write_text(text(ROWS), encoding="utf-16")
    with pytest.raises(mcdist.InputError, match="not UTF-8"):
        mcdist.solve("t.csv")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("state,action\nok,run\n", "no row for the state 'worn'"),
        ("state,action\nok,fix\nworn,fix\n", "'fix' in the state 'ok', where it is not legal"),
        ("state,action\nok,run\nwron,fix\n", "row 3: .* Did you mean 'worn'"),
        ("state,action\nok,run\nworn,mend\n", "row 3: .* no action 'mend'"),
        ("state,action\nok,run\nworn,fix\nworn,run\n", "row 4: .* several actions"),
        ("state,action,probability\nok,run,1\nworn,fix,0.5\n", "row 3: .* sum to 0.5"),
    ],
)
def test_a_faulty_policy_is_refused_with_its_cause(write, examples, content, complaint):
    with pytest.raises(mcdist.InputError, match=complaint):
        mcdist.predict(examples / "machine.csv", write("p.csv", content), gamma=0.9)


# The forest of pymdptoolbox's documentation, as [action, state, next].
FOREST = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
HARVEST = np.array([[0, 0], [0, 1], [4, 2]])


@pytest.mark.parametrize(
    ("transitions", "rewards", "axes"),
    [
        (FOREST, HARVEST, "action,state,next"),
        ([sparse.csr_matrix(each) for each in FOREST], HARVEST, "action,state,next"),
        (FOREST, HARVEST.T[:, :, None].repeat(3, 2), "action,state,next"),
        (FOREST.swapaxes(0, 1), HARVEST, "state,action,next"),
        (sparse.coo_array(FOREST.swapaxes(0, 1)), HARVEST, "state,action,next"),
    ],
)
def test_arrays(transitions, rewards, axes):
    result = mcdist.solve(mcdist.Table.from_arrays(transitions, rewards, axes=axes), gamma=0.9)
    assert list(values(result).values()) == pytest.approx([26.244, 29.484, 33.484])


def test_arrays_on_the_wrong_axes_are_refused():
    with pytest.raises(mcdist.InputError, match="does not fit the axes"):
        mcdist.Table.from_arrays(FOREST, HARVEST, axes="state,action,next")


def test_a_summary_holds_only_what_its_batch_visited():
    def sent(states):
        rows = [(s, "go", "end", 1, 1) for s in range(states)]
        executor = mcdist.Executor(ship="trajectories")
        table = mcdist.Table.from_rows(rows, start={0: 1})
        return mcdist.predict(table, episodes=1000, seed=0, executor=executor).run.bytes_sent

    assert sent(50_000) == sent(2)
