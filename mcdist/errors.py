"""The failures that mcdist explains in one message, without a traceback."""

import difflib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mcdist.engine.job import Progress


class McdistError(Exception):
    """Base of the errors below."""


class InputError(McdistError, ValueError):
    """An option, a file or a model cannot be used. The message says where, why and what to do."""


class EndlessError(InputError):
    """At gamma 1, a policy that may never end has no value."""


ENDLESS_ADVICE = "Use a --gamma below 1, or ask for the first T steps with --max-steps T."


class RunError(McdistError, RuntimeError):
    """A run began and failed."""


class DamageError(RunError):
    """A message or a checkpoint is not as it was written."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run that is being saved: how far it got, and where to resume it."""

    def __init__(self, progress: "Progress", folder: Path | None) -> None:
        super().__init__(f"resume it from {folder}" if folder else "nothing was saved")
        self.progress, self.folder = progress, folder


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that names the closest known word, or nothing if none is close."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def listing(words: Sequence[str], total: int | None = None, most: int = 6) -> str:
    """The first few words, quoted, and how many more there are."""
    shown = ", ".join(map(repr, words[:most]))
    more = (len(words) if total is None else total) - most
    return f"{shown} and {more:,} more" if more > 0 else shown


def check_choice(option: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(
            f"{option} must be one of {', '.join(choices)}, not {value!r}."
            + suggestion(str(value), choices)
        )
