import json
import subprocess
import sys
from pathlib import Path

import pytest

from mcdist_cli.main import cli


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from mcdist_cli.main import cli\n"
        "for name in cli.commands: cli([name, '--help'], standalone_mode=False)\n"
        "assert not {'ray', 'numba', 'numpy'} & sys.modules.keys()"
    )
    shown = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert shown.stdout.count("Example:") == len(cli.commands)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("predict poker", "There is no model or game 'poker'"),
        ("predict blackjack --policy random --episodes 0", "--episodes must be"),
        ("predict blackjack --policy random --episodes 1.5", "not a whole number"),
        ("predict blackjack --policy random --gamma 1.5", "--gamma must be"),
        ("predict blackjack --policy random --start 30,2,1", "no state '30,2,1'"),
        ("predict weather --gamma 1 --workers 2", "never ends"),
        ("area nothing.png", "No such file"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(command, words, complaint):
    done = command(*words.split(), status=2)
    assert (done.stdout, done.stderr.count("Error:")) == ("", 1)
    assert complaint in done.stderr


def test_control_prints_the_chart_and_saves_a_policy_that_predict_reads(command):
    shown = command("control", "blackjack", "--episodes", "3e6", "--seed", 1).stdout
    assert "17-21  S  S  S  S  S  S  S  S  S  S" in shown
    assert "\x1b" not in shown
    assert max(map(len, shown.splitlines())) <= 80
    (folder,) = Path("mcdist-runs").iterdir()
    again = command.json("predict", "blackjack", "--policy", folder, "--episodes", "1_000")
    assert -0.045 < again["exact"] < -0.043
    assert again["estimate"].keys() == {"value", "stderr", "low", "high", "n"}


def test_a_drawn_seed_repeats_the_run(command):
    first = command.json("pi", "--samples", 1000)
    assert command.json("pi", "--samples", 1000, "--seed", first["seed"])["curve"] == first["curve"]


def test_labels_are_not_markup(command, write):
    table = write("t.csv", "state,next_state,probability,reward\n[red]x[/red] :cat:,end,1,1\n")
    assert "[red]x[/red] :cat:" in command("solve", table).stdout


@pytest.mark.parametrize(
    "words",
    [
        "predict blackjack --policy stick:20 --behavior random --method every-visit --episodes 300",
        "predict student --policy random --method td0 --episodes 300",
        "control student --episodes 200 --half-width 5",
    ],
)
def test_kernels_stay_in_bounds_when_run_as_python(command, words):
    compiled = command.json(*words.split(), "--seed", 1)
    plain = command.json(*words.split(), "--seed", 1, NUMBA_DISABLE_JIT="1")
    assert plain["estimate"] == pytest.approx(compiled["estimate"])


def test_completion_and_version(command):
    typed = {"_MCDIST_COMPLETE": "bash_complete", "COMP_WORDS": "mcdist pred", "COMP_CWORD": "1"}
    assert command(**typed).stdout == "plain,predict\n"
    assert command("--version").stdout.startswith("mcdist 0.")


def test_a_game_in_the_terminal(command):
    moves = "5\n5\nhint\n" + "\n".join("123456789")
    words = [command.path, "play", "tic-tac-toe", "--seed", "1"]
    done = subprocess.run(words, input=moves, capture_output=True, text=True, check=True)
    assert "'5' is not legal here" in done.stderr
    assert "Try " in done.stdout
    assert "The game is over: player 2 wins." in done.stdout or "a draw" in done.stdout


def test_positions_print_one_object_a_line(command, write):
    printed = command("search", "tic-tac-toe", "--positions", write("p", "1425\n15\n"), "--json")
    first, second = map(json.loads, printed.stdout.splitlines())
    assert (first["best"], first["exact"], second["exact"]) == ("3", 1, 0)
