"""The options that commands share, each defined once, and how their text is read."""

import ast
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, get_args

import click

from mcdist.choices import Merge, Refinement, Ship

Decorator = Callable[[Any], Any]


class _Text(click.ParamType[Any]):
    def __init__(self, name: str, read: Callable[[str], Any], form: str) -> None:
        self.name, self._read, self._form = name, read, form

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._read(value) if isinstance(value, str) else value
        except (ValueError, InvalidOperation):
            self.fail(f"{value!r} is not {self._form}.", param, ctx)


def _count(text: str) -> int:
    number = Decimal(text)
    if not number.is_finite() or number.adjusted() > 30 or number != number.to_integral_value():
        raise ValueError
    return int(number)


def _workers(text: str) -> int | None:
    if text != "auto" and not text.isdecimal():
        raise ValueError
    return None if text == "auto" else int(text)


def _pair(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name.strip(), value.strip()


def _setting(text: str) -> tuple[str, Any]:
    name, value = _pair(text)
    words = {"true": True, "false": False, "inf": float("inf")}
    try:
        return name, words[value.lower()] if value.lower() in words else ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value


COUNT = _Text("n", _count, "a whole number, such as 1000000, 1_000_000 or 1e6")


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


plot = click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Draw the result, as .png, .svg or .pdf.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

params = click.option(
    "--set",
    "params",
    type=_Text("key=value", _setting, "KEY=VALUE"),
    multiple=True,
    callback=lambda _, __, pairs: dict(pairs),
    help="A parameter of the model or the game. Repeat it for more.",
)
gamma = click.option("--gamma", type=float, help="The discount.  [default: 1, or the model's own]")
_max_steps = click.option(
    "--max-steps", type=COUNT, help="Value only this many steps from the start."
)
seed = click.option("--seed", type=COUNT, help="Repeats a run exactly.  [default: drawn and shown]")
half_width = click.option("--half-width", type=float, help="Stop once the 95% interval is ± this.")

columns = click.option(
    "--column",
    "columns",
    type=_Text("role=name", _pair, "ROLE=NAME"),
    multiple=True,
    callback=lambda _, __, pairs: {role: [n for r, n in pairs if r == role] for role, _ in pairs},
    help="Your name for a column. A state may have several, as in state=age,region.",
)

model = _together(
    click.argument("model"),
    params,
    click.option(
        "--bins",
        metavar="N[:LOW:HIGH],…",
        help="Bins for a Gymnasium environment's continuous observations.",
    ),
    gamma,
)

task = _together(
    model,
    click.option("--start", metavar="STATE", help="Start here, or by a CSV of state,probability."),
    _max_steps,
)

updates = _together(
    click.option("--alpha", type=float, help="A constant step size, in place of averages."),
    click.option("--round-size", type=COUNT, help="Episodes between updates; 1 is the textbook's."),
)

output = _together(
    click.option(
        "--out",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="Save the run in this new folder.",
    ),
    plot,
    as_json,
)

placing = _together(
    click.option(
        "--workers",
        type=_Text("n|auto", _workers, "a whole number or auto"),
        default="auto",
        show_default=True,
        help="Ray workers. 0 stays in this process, and auto starts Ray if that will pay.",
    ),
    click.option(
        "--address",
        envvar="MCDIST_ADDRESS",
        metavar="auto|HOST:PORT",
        help="Join this Ray cluster, and use all its free CPUs unless --workers says otherwise.",
    ),
    click.option(
        "--ship",
        type=click.Choice(get_args(Ship)),
        default="auto",
        show_default=True,
        help="What workers send to the learner. The result is the same.",
    ),
)

running = _together(seed, placing, output)

sampling = _together(
    half_width,
    click.option("--max-time", type=float, metavar="SECONDS", help="Stop sampling after this."),
    running,
)

game = _together(
    click.argument("game"),
    params,
    click.option("--simulations", type=COUNT, help="For each position, over all the trees."),
    click.option("--max-time", type=float, metavar="SECONDS", help="For each position."),
)

searching = _together(
    game,
    click.option("--moves", default="", metavar="4,4,5", help="The moves so far."),
    click.option("--start", metavar="STATE", help="Begin from this state."),
    click.option("--trees", type=COUNT, help="Independent trees.  [default: by the budget]"),
    click.option(
        "--merge",
        type=click.Choice(get_args(Merge)),
        default="sum",
        show_default=True,
        help="Add up the trees' visits, or give each tree a vote.",
    ),
    click.option("--exploration", type=float, help="UCT's constant.  [default: the game's own]"),
    click.option("--plain", is_flag=True, help="Textbook UCT, without any of the following."),
    click.option(
        "--without",
        type=click.Choice(get_args(Refinement)),
        multiple=True,
        help="Leave out one refinement. Repeat it for more.",
    ),
    click.option(
        "--memory",
        type=float,
        default=1024,
        show_default=True,
        metavar="MB",
        help="In each process. A tree that fills it stops growing, and the search goes on.",
    ),
    gamma,
)

search = _together(searching, _max_steps, running)

darts = _together(
    click.option("--samples", type=COUNT, help="Darts to throw.  [default: 1e7]"), sampling
)
