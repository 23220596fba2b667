"""One command from start to end: the executor, the progress bar, interruptions and printing."""

import contextlib
import os
import shlex
import signal
import sys
from pathlib import Path
from typing import Any

import click

import mcdist
from mcdist.choices import Ship
from mcdist.errors import Interrupted
from mcdist.files.saving import SavedRun
from mcdist.report.summary import describe
from mcdist_cli import render
from mcdist_cli.progress import progress_bar
from mcdist_cluster import AutoExecutor, RayExecutor


def run(
    command: str,
    as_json: bool,
    plot: Path | None = None,
    html: Path | None = None,
    **arguments: Any,
) -> None:
    if plot is not None:
        from mcdist.pictures.figure import check_file

        check_file(plot)
    must_save = command == "resume" or arguments.get("out") is not None
    if "out" in arguments and not must_save:
        arguments["out"] = SavedRun()
    received: list[int] = [signal.SIGINT]

    def terminate(number: int, _: Any) -> None:
        received.append(number)
        raise KeyboardInterrupt  # the one exception that Ray lets out of its waits

    signal.signal(signal.SIGTERM, terminate)
    try:
        with contextlib.ExitStack() as stack:
            if "workers" in arguments:
                watch = stack.enter_context(progress_bar())
                placing = {name: arguments.pop(name) for name in ("workers", "address", "ship")}
                arguments["executor"] = stack.enter_context(_executor(**placing, watch=watch))
            stack.enter_context(contextlib.redirect_stdout(sys.stderr))  # what users' code prints
            result = getattr(mcdist, command)(**arguments)
    except Interrupted as stop:
        click.echo(f"Interrupted. {describe(stop.progress)}", err=True)
        if stop.folder is not None:
            click.echo(f"To go on: mcdist resume {shlex.quote(str(stop.folder))}", err=True)
        sys.exit(128 + received[-1])
    render.show(result, as_json)
    if plot is not None:
        result.plot(plot)
    if html is not None:
        result.to_html(html)
    if must_save and result.run.folder is None:
        sys.exit(1)


def _executor(workers: int | None, address: str | None, ship: Ship, watch: Any) -> mcdist.Executor:
    if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:  # started by `ray job submit`
        address = address or "auto"
    if workers == 0:
        return mcdist.Executor(ship=ship, watch=watch)
    if workers is None and address is None:
        return AutoExecutor(ship=ship, watch=watch)
    return RayExecutor(workers, address=address, ship=ship, watch=watch)
