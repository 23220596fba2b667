"""Progress: on a terminal a bar that leaves nothing behind, and in a log a line now and then."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Display

from mcdist.engine.job import Progress
from mcdist.report import numbers
from mcdist.report.summary import describe

_LOG_INTERVAL = 30.0  # seconds


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _logger(float(os.environ.get("MCDIST_PROGRESS", _LOG_INTERVAL)))
        return
    columns = TextColumn("{task.description}"), BarColumn(16), TextColumn("{task.fields[detail]}")
    with Display(*columns, console=console, transient=True, refresh_per_second=5) as display:
        task = display.add_task("Preparing", total=None, detail="")
        first, since = Progress("", 0, "", None), 0.0

        def watch(progress: Progress) -> None:
            nonlocal first, since
            if progress.activity != first.activity or not first.done:
                first, since = progress, time.perf_counter()
            detail = _detail(first, progress, time.perf_counter() - since)
            done = progress.fraction or 0
            display.update(
                task, description=progress.activity, total=1, completed=done, detail=detail
            )

        yield watch


def _logger(interval: float) -> Callable[[Progress], None]:
    last = time.monotonic()

    def watch(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last > interval:
            last = time.monotonic()
            print(describe(progress), file=sys.stderr, flush=True)

    return watch


def _detail(first: Progress, now: Progress, seconds: float) -> str:
    parts = [f"{numbers.short(now.done)} {now.unit}"] if now.done else []
    if now.done > first.done:
        parts.append(f"{numbers.short((now.done - first.done) / seconds)}/s")
    if now.fraction and now.fraction > (first.fraction or 0):
        left = seconds * (1 - now.fraction) / (now.fraction - (first.fraction or 0))
        parts.append(f"{numbers.duration(left)} left")
    if now.estimate is not None:
        parts.append(numbers.value(now.estimate.value, now.estimate))
    return "  ".join(parts)
