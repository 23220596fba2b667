"""One command from start to end: the executor, the progress bar, saving and printing."""

import contextlib
import sys
from pathlib import Path
from typing import Any

import click

import mcdist
from mcdist.engine.worker import Ship
from mcdist.files import runs
from mcdist_cli import render
from mcdist_cli.progress import progress_bar
from mcdist_cluster import AutoExecutor, RayExecutor


def run(command: str, out: Path | None, as_json: bool, **arguments: Any) -> None:
    if out is not None:
        runs.reserve(out)
    with contextlib.ExitStack() as stack:
        if "workers" in arguments:
            watch = stack.enter_context(progress_bar())
            executor = _executor(arguments.pop("workers"), arguments.pop("ship"), watch)
            arguments["executor"] = stack.enter_context(executor)
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))  # what a user's model prints
        result = getattr(mcdist, command)(**arguments)
    try:
        if out is not None or runs.worth_keeping(result):
            runs.save(result, out)
    except mcdist.RunError as error:
        if out is not None:
            raise
        result.warnings.append(str(error))
    finally:
        render.show(result, as_json)
        for warning in result.warnings:
            click.echo(f"Warning: {warning}", err=True)


def _executor(workers: int | None, ship: Ship, watch: Any) -> mcdist.Executor:
    if workers is None:
        return AutoExecutor(ship=ship, watch=watch)
    if workers == 0:
        return mcdist.Executor(ship=ship, watch=watch)
    return RayExecutor(workers, ship=ship, watch=watch)
