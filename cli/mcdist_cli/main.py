"""The commands. Each hands its options to the function of the same name in `mcdist`."""

import sys
from pathlib import Path
from typing import Any, get_args

import click

import mcdist
from mcdist.choices import PREDICTION_METHODS, Averaging, ControlMethod, Weighting
from mcdist.errors import InputError, RunError
from mcdist_cli import options

POLICIES = "random, optimal, the model's own (stick:20), FILE.csv, FILE.py:function, or a run."


def _example(command: str) -> str:
    return f"\b\nExample:\n  mcdist {command}"


def _run(command: str, **arguments: Any) -> None:
    from mcdist_cli import session

    session.run(command, **arguments)


@click.group(
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=_example("predict blackjack --policy stick:20"),
)
@click.version_option(package_name="mcdist", message="mcdist %(version)s")
def cli() -> None:
    """Monte Carlo for sequential decisions: compiled, distributed and repeatable.

    A MODEL is a name from `mcdist list`, gym:ID, TABLE.csv, TABLE.parquet or FILE.py:Name.
    A GAME is any of those, or openspiel:NAME.
    """


@cli.command(epilog=_example("predict blackjack --policy stick:20 --episodes 1e7"))
@click.option("--policy", metavar="P", help=POLICIES)
@click.option(
    "--method",
    type=click.Choice(PREDICTION_METHODS),
    default="first-visit",
    show_default=True,
)
@click.option("--behavior", "--behaviour", metavar="P", help="Learn from this policy's episodes.")
@click.option(
    "--weighting",
    type=click.Choice(get_args(Weighting)),
    default="weighted",
    show_default=True,
    help="The importance sampling to use with --behavior.",
)
@click.option("--versus", metavar="P", help="Compare with this policy, on the same luck.")
@click.option("--each-action", is_flag=True, help="With --start: also value each first action.")
@click.option("--episodes", type=options.COUNT, help="In all.  [default: 1e6, or fewer if long]")
@options.task
@options.updates
@options.sampling
def predict(**arguments: Any) -> None:
    """Estimate what a policy is worth, in all and in each state."""
    _run("predict", **arguments)


@cli.command(epilog=_example("control gym:FrozenLake-v1 --gamma 0.99 --episodes 1e6"))
@click.option(
    "--method",
    type=click.Choice(get_args(ControlMethod)),
    help="[default: the first of these that the model allows]",
)
@click.option(
    "--epsilon",
    metavar="E[:E]",
    help="The chance of a random action, or its first and last value.  [default: 0.2:0.005]",
)
@click.option(
    "--averaging",
    type=click.Choice(get_args(Averaging)),
    default="recent",
    show_default=True,
    help="Let old returns fade, or average them all as the textbook does.",
)
@click.option("--episodes", type=options.COUNT, help="For learning.  [default: 4e8 steps' worth]")
@options.task
@options.updates
@options.sampling
def control(**arguments: Any) -> None:
    """Learn a policy, then score it on fresh episodes.

    --episodes is for the learning, and --half-width for the scoring. The run is always saved.
    """
    _run("control", **arguments)


@cli.command(epilog=_example("solve student"))
@click.option("--policy", metavar="P", help=f"Value this, and not the optimum: {POLICIES}")
@options.task
@options.output
def solve(**arguments: Any) -> None:
    """Get the exact answer from the Bellman equations."""
    _run("solve", **arguments)


@cli.command(epilog=_example("record blackjack --policy random --target stick:17 --to log.csv"))
@click.option("--policy", metavar="P", help=POLICIES)
@click.option("--to", metavar="LOG", required=True, help="A new .csv or .parquet file.")
@click.option("--target", metavar="P", help="Write this policy's probabilities too.")
@click.option("--episodes", type=options.COUNT, default=10_000, show_default=True)
@options.task
@options.seed
@options.as_json
def record(**arguments: Any) -> None:
    """Write a model's episodes as a log, to rehearse ope where the truth is known."""
    _run("record", **arguments)


@cli.command(epilog=_example("ope 'logs/*.csv' --target new.csv --column state=age,region"))
@click.argument("log", nargs=-1, required=True)
@click.option(
    "--target",
    metavar="P",
    help="random, FILE.csv, FILE.py:function, or a run.  [default: the column target_prob]",
)
@options.columns
@click.option(
    "--estimate-behavior",
    "--estimate-behaviour",
    is_flag=True,
    help="For a log without probabilities: count how often each action was taken in each state.",
)
@click.option("--model", help="The model of the log, for its own policies and the exact value.")
@options.params
@options.gamma
@options.output
def ope(**arguments: Any) -> None:
    """Estimate what a policy would have earned, from a log of another's decisions.

    A log has the columns episode, step, state, action, reward and behavior_prob.
    """
    _run("ope", **arguments)


@cli.command(epilog=_example("search connect-four --moves 4,4,5 --simulations 1e6"))
@click.option("--positions", metavar="FILE", help="Search each line's moves in turn.")
@options.search
def search(**arguments: Any) -> None:
    """Find the best move in a game, or the best action in a model, by tree search."""
    _run("search", **arguments)


@cli.command(epilog=_example("play connect-four --max-time 1"))
@click.option(
    "--seat",
    type=click.IntRange(0),
    default=1,
    show_default=True,
    help="Which player you are. With 0, you watch.",
)
@options.searching
@options.seed
def play(seat: int, **arguments: Any) -> None:
    """Play a game against the search."""
    from mcdist_cli import playing

    playing.play(mcdist.Engine(**arguments), seat)


@cli.command(epilog=_example("match connect-four mcts uct:simulations=1e4 --games 200"))
@options.game
@click.argument("first", default="mcts")
@click.argument("second", default="uct")
@click.option("--games", type=options.COUNT, help="Seats alternate.  [default: 100]")
@options.half_width
@options.running
def match(**arguments: Any) -> None:
    """Play two engines against each other, and give the first one's score and Elo lead.

    An engine is mcts, uct (plain), openspiel, random or FILE.py:function. The first three take
    options of search, as in mcts:trees=4,exploration=1 or openspiel:max-time=0.1. Each move gets
    1,000 simulations unless a budget is given.
    """
    _run("match", **arguments)


@cli.command(epilog=_example("pi --samples 1e9"))
@options.darts
def pi(**arguments: Any) -> None:
    """Estimate π by throwing darts."""
    _run("pi", **arguments)


@cli.command(epilog=_example("area lake.png --color blue"))
@click.argument("image")
@click.option(
    "--color",
    "--colour",
    default="white",
    show_default=True,
    help="A name, #rrggbb or transparent.",
)
@click.option(
    "--tolerance",
    type=int,
    help="How far each channel may differ, of 255.  [default: 8, or 80 for JPEG]",
)
@options.darts
def area(**arguments: Any) -> None:
    """Estimate the area of one color in an image, in pixels."""
    _run("area", **arguments)


@cli.command(epilog=_example("integrate examples/integrand.py:bell --bounds -5:5,-5:5"))
@click.argument("function", metavar="FILE.py:FUNCTION")
@click.option("--bounds", metavar="LOW:HIGH,…", required=True, help="A range for each dimension.")
@click.option("--no-compile", "compiled", flag_value=False, default=True, help="Run it as Python.")
@options.darts
def integrate(**arguments: Any) -> None:
    """Estimate the integral of f(x, y, …), or of f(array), over a box."""
    _run("integrate", **arguments)


@cli.command(epilog=_example("run examples/experiments/figure_5_3.toml --plot errors.png"))
@click.argument("file", metavar="FILE.toml")
@options.running
def run(**arguments: Any) -> None:
    """Run a command over a grid of its options, with repetitions.

    The run is always saved. A seed in the file comes before --seed.
    """
    _run("run", **arguments)


@cli.command(epilog=_example("resume mcdist-runs/control-20270104-093000 --episodes 2e9"))
@click.argument("folder", metavar="DIR", type=Path)
@click.option("--episodes", type=options.COUNT, help="A new budget, which counts what is done.")
@click.option("--samples", type=options.COUNT, help="The same for darts.")
@click.option("--games", type=options.COUNT, help="The same for a match.")
@click.option("--max-time", type=float, metavar="SECONDS", help="The same in seconds of sampling.")
@options.half_width
@options.placing
@options.plot
@options.as_json
def resume(**arguments: Any) -> None:
    """Finish a saved run, or extend it, on any number of workers."""
    budget = ("episodes", "samples", "games", "max_time", "half_width")
    _run("resume", **{k: v for k, v in arguments.items() if v is not None or k not in budget})


@cli.command(epilog=_example("show mcdist-runs/control-20270104-093000"))
@click.argument("folder", metavar="DIR", type=Path)
@click.option("--html", type=Path, metavar="FILE", help="Write a report that needs no other file.")
@options.plot
@options.as_json
def show(**arguments: Any) -> None:
    """Print a saved run, finished or not. None of its code is run."""
    _run("show", **arguments)


@cli.command(epilog=_example("submit cluster/aws.yaml -- control shop.py:Shop --episodes 1e10"))
@click.option(
    "--with",
    "extra",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Send this file or folder too. Those that the command names or loads go unasked.",
)
@click.argument("target")
@click.argument("words", metavar="-- COMMAND…", nargs=-1, required=True)
@click.pass_context
def submit(context: click.Context, target: str, words: list[str], extra: list[Path]) -> None:
    """Run a command on a cluster, and bring its run back.

    TARGET is a launcher file of a cluster that is up, or a Jobs address: http://HOST:8265.
    """
    from mcdist_cli import submitting

    name, command, words = cli.resolve_command(context, list(words[words[0] == "mcdist" :]))
    assert name is not None
    assert command is not None
    given = command.make_context(name, list(words), context.parent).params
    sys.exit(submitting.run(target, name, words, given, extra))


@cli.command(epilog=_example("check examples/inventory.py:Inventory"))
@options.model
@options.as_json
def check(as_json: bool, **arguments: Any) -> None:
    """Test a model or a game against its contract, and say how to mend what fails."""
    from mcdist_cli import render

    report = mcdist.check(**arguments)
    render.show_check(report, as_json)
    sys.exit(2 if report.problems else 0)


@cli.command("list", epilog=_example("list"))
@options.as_json
def list_models(as_json: bool) -> None:
    """Show the built-in models and games, with their parameters."""
    from mcdist_cli import render

    render.show_models(as_json)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = cli.main(standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except (InputError, RunError) as error:
        click.echo(f"Error: {error}", err=True)
        status = 2 if isinstance(error, InputError) else 1
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        status = 130
    sys.exit(status)
